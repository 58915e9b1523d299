"""A report's findings as sentences, shared by the page and the terminal."""

from typing import NamedTuple

from index.method.tally import round_half_up
from index.text.phrases import count_of
from stability.analysis.records import FAR_DAYS, LEAST_QUESTIONS, NEAR_DAYS, REAL_CHANGE, WEEKLY_NEAR_DAYS
from stability.analysis.report_types import (
    FORMAT,
    AnswerRetest,
    AssistantReport,
    Core,
    DriftTest,
    Halves,
    LabelRetest,
    Rate,
    StabilityReport,
    Test,
    Variant,
)

TOO_FEW = "too few questions"
FORMS = {"need": "a product for a need", "brand": "the best brand", "switch": "what to switch to"}


class Conclusion(NamedTuple):
    title: str
    verdict: str
    figures: str


class Check(NamedTuple):
    """One robustness check: its repeat rate, and what the two tests say under it."""

    title: str
    rate: Rate | None
    detail: str


def in_100(share: float) -> int:
    return int(round_half_up(100 * share))


def has_interval(rate: Rate) -> bool:
    """Whether to show the interval. Resampling gives no width to a rate of 0 or 100, which would imply certainty."""
    return rate["low"] != rate["high"]


def points(difference: float) -> str:
    """Format a difference of two rates as points out of 100."""
    return f"{round_half_up(100 * difference, 1):+.1f}".replace("-", "−")


def main_measure(results: AssistantReport | Variant) -> str:
    return "shortlist" if results["repeat"]["shortlist"] else "named"


def headline(assistant: AssistantReport) -> str:
    name, measure = assistant["name"], main_measure(assistant)
    if not (rate := assistant["repeat"][measure]):
        why = "named no brand" if assistant["pairs"] else "has answered no question twice"
        return f"{name} {why}, so there is nothing to compare."
    verb = "shortlists is shortlisted" if measure == "shortlist" else "names is named"
    rough = "roughly " if rate["questions"] < LEAST_QUESTIONS else ""
    return f"A brand that {name} {verb} again {rough}{count_of(in_100(rate['rate']), 'time')} in 100."


def caveats(report: StabilityReport) -> list[tuple[str, str]]:
    """Return the limits of the data, each as a label and a sentence."""
    if not any(assistant["pairs"] for assistant in report["assistants"].values()):
        return [("Too early", "Stability needs two answers by one assistant to the same question.")]
    found = []
    if report["format"] < FORMAT:
        found.append(("Earlier rules", "These figures will be calculated again under our current rules."))
    if (questions := report["questions"]) < LEAST_QUESTIONS:
        only = "There is only one question" if questions == 1 else f"There are only {questions} questions"
        rest = f"so the rates are rough and their intervals too narrow. A verdict needs {LEAST_QUESTIONS}."
        found.append(("Small sample", f"{only}, {rest}"))
    if report["days"] == 1:
        found.append(("One day", "All the runs have the same date, so they say nothing about other days."))
    if not report["labelled"]:
        missing = "so shortlists and top choices are missing. The rates here need no label."
        found.append(("No labels", f"No classifier has read these answers, {missing}"))
    elif report["labelled"] < report["answers"]:
        part = f"{report['labelled']:,} of the {report['answers']:,} answers"
        found.append(("Partly labeled", f"Shortlists, top choices and use cases come from {part}."))
    if len(used := report.get("classifiers", [])) > 1:
        steps = ", then ".join(
            f"{classifier['model']} (prompt {classifier['prompt_version']})" for classifier in used
        )
        found.append(("The classifier changed", f"It was {steps}. Labels are compared within each."))
    return found


def every_run(core: Core) -> str:
    """Say "every run" with the number of runs, since appearing in two of two is easier than in ten of ten."""
    fewest, most = core["fewest_runs"], core["runs"]
    if fewest == most:
        return "both runs" if most == 2 else f"all {most} runs"
    return f"every run ({fewest} to {most} runs)" if fewest else f"every run (up to {most} runs)"


def drift_sentence(drift: DriftTest | None) -> str:
    if not drift:
        return f"Not tested: no two answers are {FAR_DAYS} or more days apart."
    if drift["difference"] is None or not drift["near"]:
        return f"Not tested: no question also has answers 1 to {WEEKLY_NEAR_DAYS} days apart to compare with."
    near = "a day or two" if drift["near_days"] == NEAR_DAYS else f"up to {drift['near_days']} days"
    lists = "Shortlists" if drift["measure"] == "shortlist" else "Names"
    sentence = (
        f"{lists} repeat {in_100(drift['far']['rate'])} times in 100 after {FAR_DAYS} days or more,"
        f" compared with {in_100(drift['near']['rate'])} after {near}."
    )
    if drift["weak"]:
        sentence += " The evidence is weak: a stricter test cannot rule out chance."
    if drift["verdict"] == REAL_CHANGE and drift["difference"] > 0:
        sentence += " Drift would make them less alike, not more, so this may be chance."
    return sentence


def verdict(test: Test | None) -> str:
    if not test or test["difference"] is None:
        return "not tested"
    if not test["verdict"]:
        return TOO_FEW
    if test["stopped"]:
        return f"{test['verdict']} (after allowing for several assistants)"
    return f"{test['verdict']} (weak evidence)" if test.get("weak") else test["verdict"]


def difference(test: Test | None) -> str:
    if not test or test["difference"] is None:
        return ""
    if test["low"] is None or test["high"] is None:
        return points(test["difference"])
    level = f"{100 * test['level']:.3g}%"
    return f"{points(test['difference'])} ({level}: {points(test['low'])} to {points(test['high'])})"


def _halves(title: str, found: Halves | None) -> Conclusion:
    if not found or found["low"] is None or found["high"] is None:
        return Conclusion(title, "not tested", "")
    gap = (
        f"{points(found['first'] - found['second'])} (90%: {points(found['low'])} to {points(found['high'])})"
    )
    return Conclusion(f"{title}, within ±{100 * found['within']:g}", found["verdict"] or TOO_FEW, gap)


def tests(assistant: AssistantReport) -> list[Conclusion]:
    """Return each test and control that could be run."""
    secondary = assistant["secondary"]
    found: dict[str, Test | None] = {
        "Shortlists repeat more than positions": assistant["margin"],
        "Drift": assistant["drift"],
        "Shortlists repeat more than top choices": secondary["shortlist_minus_top_choice"],
        "Shortlists repeat more than use cases": secondary["shortlist_minus_use_case"],
        "Shortlists repeat as much as names": secondary["shortlist_minus_named"],
        "Drift of top choices": secondary["top_choice_drift"],
        "Drift of use cases": secondary["use_case_drift"],
    }
    rows = [Conclusion(title, verdict(test), difference(test)) for title, test in found.items()]
    rows.append(_halves("Two halves of the questions, on the margin", assistant["halves"]["margin"]))
    rows.append(_halves("Two halves of the questions, on drift", assistant["halves"]["drift"]))
    return [row for row in rows if row.figures]


def robustness_checks(assistant: AssistantReport) -> list[Check]:
    """Return each robustness check that could be run."""
    variants: dict[str, Variant | None] = {
        f"With {model}": own for model, own in assistant["by_model"].items()
    }
    if checks := assistant["robustness"]:
        for form, own in checks["by_form"].items():
            variants[
                f"Questions about {FORMS[form]}" if form in FORMS else f"Questions of the form {form}"
            ] = own
        variants["Without answers that name no tracked brand"] = checks["without_empty_answers"]
        variants["With the second labels swapped in"] = checks["second_pass"]
        variants["Counting brands that we do not track"] = checks["all_brands"]
        variants["Resampling whole industries"] = checks["by_industry"]
    return [_check(title, variant, main_measure(assistant)) for title, variant in variants.items() if variant]


def _check(title: str, variant: Variant, usual_measure: str) -> Check:
    measure, details = main_measure(variant), [count_of(variant["pairs"], "pair")]
    if measure != usual_measure:
        details.append("named, not shortlisted")
    for name, test in (("margin", variant["margin"]), ("drift", variant["drift"])):
        if test and test["verdict"]:
            details.append(f"{name}: {verdict(test)}")
    return Check(title, variant["repeat"][measure], "; ".join(details))


def label_shares(assistant: AssistantReport) -> list[tuple[str, Rate | None]]:
    labels = assistant["labels"]
    return [
        ("Name a brand without shortlisting it", labels["shortlist_differs"] if labels else None),
        ("Caution against a brand", labels["with_caution"] if labels else None),
        ("Call three or more brands the top choice", labels["top_choice_capped"] if labels else None),
    ]


def caution_kinds(assistant: AssistantReport) -> str:
    kinds = assistant["labels"]["cautions"] if assistant["labels"] else {}
    return ", ".join(f"{kind} ({times:,})" for kind, times in kinds.items())


def controls(report: StabilityReport) -> list[tuple[str, str]]:
    """Return the checks that apply to the whole report."""
    overlap = "Not measured: there are no answers from another industry."
    if found := report["industry_overlap"]:
        judged = "near zero, as it should be" if found["passes"] else "more than it should be"
        overlap = f"{round_half_up(100 * found['rate'], 1)} in 100, which is {judged}."
    return [("Overlap with other industries", overlap), *retests(report)]


def retests(report: StabilityReport) -> list[tuple[str, str]]:
    if "retest" not in report or not report["labelled"]:
        return []
    found = report["retest"]
    lines = [
        ("Labels, given a second time", _label_retest(found["recommendation"], "mention")),
        ("Use cases, given a second time", _label_retest(found["use_case"], "phrase")),
    ]
    if found["answers"]:
        lines.append(("Whole answers, labeled a second time", _answer_retest(found["answers"])))
    return lines


def _label_retest(found: LabelRetest | None, item: str) -> str:
    if not found:
        return "Not checked yet."
    kappa = "kappa undefined" if found["kappa"] is None else f"kappa {round_half_up(found['kappa'], 2):.2f}"
    judged = "meets" if found["passes"] else "falls short of"
    return (
        f"{round_half_up(100 * found['agreement'], 1)}% of {count_of(found['items'], item)} came out the same"
        f" ({kappa}), which {judged} the 90% required."
    )


def _answer_retest(found: AnswerRetest) -> str:
    return (
        f"Of {count_of(found['items'], 'answer')}, {in_100(found['same_shortlist'])}% got the same shortlist"
        f" and {in_100(found['same_top_choice'])}% the same top choice."
    )
