"""The paragraph that opens a monthly report, and its email."""

from django.contrib.humanize.templatetags.humanize import ordinal

from index.method.trends import LASTING, Difference
from index.models import PanelMember, Verdict
from index.text.phrases import count_of, listed
from shortlist.site.changes.change_text import NOT_LASTING
from shortlist.site.changes.explanation import Explainer
from shortlist.site.window_labels import caveats_over, too_few_to_test
from tracking.models import this_month
from tracking.months import Month


def title(month: Month) -> str:
    return f"{month.name} in AI answers, {month.start:%B %Y}"


def caveats_of(month: Month) -> list[tuple[str, str]]:
    """The opening itself says how many questions were asked, and which brands are ranked."""
    return [(label, sentence) for label, sentence in caveats_over(month.windows) if label != "Open industry"]


def opening(month: Month) -> str:
    return " ".join(filter(None, [_how_often(month), _place(month), _change(month)]))


def earlier_name(month: Month) -> str:
    """The month that this one is compared with, such as "November". It has its year unless that is clear."""
    if not month.earlier:
        return ""
    day = month.earlier[0].date
    return f"{day:%B}" if day.year == month.start.year else f"{day:%B %Y}"


def _how_often(month: Month) -> str:
    share = month.brand.share
    members = PanelMember.objects.filter(window__in=month.windows, slug__in=month.assistants)
    assistants = listed(list(dict(members.values_list("slug", "name")).values()))
    when = f"{'So far in' if month.start >= this_month() else 'In'} {month.start:%B %Y}"
    simulated = "simulated " * any(window.simulated for window in month.windows)
    answers = (
        f"the {count_of(share.answers, f'{simulated}answer')} that {assistants} gave to"
        f" {count_of(len(month.questions), 'shopping question')}"
    )
    if not share.named:
        return f"{when}, {month.name} was not named in any of {answers}."
    return f"{when}, {month.name} was named in {share.named:,} of {answers}, or {share.percent}%."


def _place(month: Month) -> str:
    if month.result.score is None:
        if month.result.entry.verdict == Verdict.NOT_SHOPIFY:
            return "Its store was not on Shopify, so it has no score or rank."
        return "We had not confirmed that its store is on Shopify, so it has no score or rank."
    own, rivals = month.brand.share.percent, [row for row in month.brands if not row.is_own]
    if not rivals:
        return ""
    brands = f"the {len(month.brands)} {'brands we track' if month.last.open else 'Shopify brands we rank'}"
    best = rivals[0].share
    leaders = listed([row.name for row in rivals if row.share.percent == best.percent], most=3)
    if not month.brand.share.named:
        return (
            f"Of {brands}, {leaders} led with {best.percent}%."
            if best.named
            else f"Nor was any other of {brands}."
        )
    ahead = sum(row.share.percent > own for row in rivals)
    place = ordinal(ahead + 1) if ahead else "first"
    tied = listed([row.name for row in rivals if row.share.percent == own], most=3)
    standing = f"That ties it with {tied} for {place}" if tied else f"That puts it {place}"
    if ahead:
        return f"{standing} among {brands}; {leaders} led with {best.percent}%."
    if tied or not best.named:
        return f"{standing} among {brands}."
    return f"{standing} among {brands}; {leaders} came next with {best.percent}%."


def _change(month: Month) -> str:
    if not month.earlier:
        return "There is no earlier month to compare with."
    earlier, difference = earlier_name(month), month.brand.difference
    if not month.comparison.cells:
        return f"The questions or assistants have all changed since {earlier}, so the two cannot be compared."
    if not difference:
        return f"The names we look for have changed since {earlier}, so the two months cannot be compared."
    if difference.after == month.brand.share.percent and not month.comparison.answers_left_out:
        if not difference.points:
            return f"Its share was the same in {earlier}."
        moved = f"Its share was {difference.before}% in {earlier}"
    else:
        shared = f"Counting only what was asked and answered in {earlier} too"
        if not difference.points:
            return f"{shared}, its share stayed at {difference.after}%."
        moved = f"{shared}, its share went from {difference.before}% to {difference.after}%"
    return f"{moved}, {_verdict(month, difference)}"


def _verdict(month: Month, difference: Difference) -> str:
    move = "gain" if difference.points > 0 else "drop"
    if too_few_to_test(len(month.comparison.questions)):
        return "but with so few questions we cannot tell any change from chance."
    if difference.change == "noise":
        return "and the difference is too small to tell from chance."
    windows = [*month.earlier, *month.windows]
    course = month.comparison.course(month.slug)
    caveat = f", but {NOT_LASTING[course]}" if len(windows) > 2 and course != LASTING else ""
    verdict = f"and the {move} is more than chance explains{caveat}."
    if changes := Explainer(month.comparison, windows).setup_changes:
        return f"{verdict} In that time {changes[-1].text}, which may be part of the reason."
    return verdict
