"""What a report says about an action: a short verdict, and the evidence for it."""

from dataclasses import dataclass

from index.method.trends import LASTING
from index.text.phrases import count_of, listed
from shortlist.site.changes.change_text import NOT_LASTING
from shortlist.site.window_labels import ASSISTANT_NOTICES, too_few_to_test
from tracking.actions import FEWEST_AFTER, REACH, Effect, Outcome
from tracking.models import Action

WEEKS = REACH.days // 7
CANNOT = "Cannot be judged"


@dataclass(frozen=True)
class Judgment:
    action: Action
    verdict: str
    evidence: str
    is_gain: bool = False


def judgments(outcomes: list[Outcome]) -> list[Judgment]:
    numbers = {outcome.action: number for number, outcome in enumerate(outcomes, 1)}
    return [_judgment(outcome, numbers) for outcome in outcomes]


def _judgment(outcome: Outcome, numbers: dict[Action, int]) -> Judgment:
    action, aimed = outcome.action, outcome.aimed
    if not outcome.before:
        return Judgment(
            action, CANNOT, f"There is no ranking from the {WEEKS} weeks before it to compare with."
        )
    if len(outcome.after) < FEWEST_AFTER:
        since = count_of(len(outcome.after), "ranking") if outcome.after else "no ranking"
        if outcome.is_final:
            return Judgment(
                action, CANNOT, f"The {WEEKS} weeks after it had {since}, and we need {FEWEST_AFTER}."
            )
        return Judgment(
            action, "Too early to tell", f"This report has {since} after it, and we need {FEWEST_AFTER}."
        )
    if not aimed:
        return Judgment(
            action, CANNOT, "Its questions were not asked and counted the same way before and after."
        )
    verdict, reason = verdict_on(outcome, aimed)
    sentences = [_figures(outcome, aimed), reason]
    is_real = aimed.difference.change != "noise"
    if is_real:
        sentences += _other_causes(outcome, numbers)
    return Judgment(action, verdict, " ".join(filter(None, sentences)), verdict.startswith("Rose"))


def _figures(outcome: Outcome, aimed: Effect) -> str:
    group = "its" if outcome.action.questions.all() else "all"
    questions = f"{group} {aimed.questions} questions" if aimed.questions > 1 else "1 question"
    figures = (
        f"On {questions}, the share was {aimed.difference.before}% in the"
        f" {count_of(len(outcome.before), 'ranking')} before and {aimed.difference.after}% in the"
        f" {len(outcome.after)} after."
    )
    if not (others := outcome.others):
        return figures
    return (
        f"{figures} On {count_of(others.questions, 'other question')}, it was {others.difference.before}%"
        f" and then {others.difference.after}%."
    )


def verdict_on(outcome: Outcome, aimed: Effect) -> tuple[str, str]:
    if too_few_to_test(aimed.questions):
        return "Too few questions to tell", "With so few, even a large change could be chance."
    if aimed.difference.change == "noise":
        reason = "The difference could be chance." if aimed.difference.points else ""
        return "No clear change" if outcome.is_final else "No clear change yet", reason
    moved, move = ("Rose", "gain") if aimed.difference.change == "up" else ("Fell", "drop")
    real = f"The {move} is more than chance explains"
    if aimed.course != LASTING:
        return "No lasting change", f"{real}, but {NOT_LASTING[aimed.course]}."
    if not outcome.others:
        return f"{moved} afterward", f"{real}, but there are no untouched questions to check it against."
    if outcome.stands_out:
        return f"{moved} on its questions", f"{real}, and it stands out from the other questions."
    return "No clear effect", f"{real}, but it does not stand out from the other questions."


def _other_causes(outcome: Outcome, numbers: dict[Action, int]) -> list[str]:
    """What else may account for a real change."""
    sentences = []
    if outcome.overlapping:
        names = [
            f"action {numbers[other]}" if other in numbers else "earlier work"
            for other in outcome.overlapping
        ]
        sentences.append(f"We cannot separate it from {listed(list(dict.fromkeys(names)), most=4)}.")
    if any(notice["kind"] in ASSISTANT_NOTICES for window in outcome.span[1:] for notice in window.notices):
        sentences.append("An assistant also changed in that time.")
    return sentences
