"""The paragraph that opens a monthly report, and its email."""

from django.contrib.humanize.templatetags.humanize import ordinal

from index.method.trends import LASTING, Difference
from index.models import PanelMember, Verdict
from index.text.phrases import count_of, listed
from shortlist.site.brands.movement import NOTABLE_GAP
from shortlist.site.changes.change_text import NOT_LASTING, period_dates
from shortlist.site.changes.explanation import Explainer
from shortlist.site.window_labels import caveats_over, too_few_to_test
from tracking.models import this_month
from tracking.months import Month


def title(month: Month) -> str:
    return f"{month.name} in AI answers, {month.start:%B %Y}"


def caveats_of(month: Month) -> list[tuple[str, str]]:
    """The report itself says how many questions were asked, and which brands are ranked."""
    return [(label, sentence) for label, sentence in caveats_over(month.windows) if label != "Open industry"]


def opening(month: Month) -> str:
    return " ".join(filter(None, [_how_often(month), _place(month), _change(month)]))


def earlier_name(month: Month) -> str:
    """The month that this one is compared with, such as "November". It has its year unless that is clear."""
    if not month.earlier:
        return ""
    day = month.earlier[0].date
    return f"{day:%B}" if day.year == month.start.year else f"{day:%B %Y}"


def sources_of(month: Month) -> str:
    """Says whose answers the month's figures count, and from when."""
    members = PanelMember.objects.filter(window__in=month.windows, answer_count__gt=0)
    assistants = listed(list(dict(members.values_list("slug", "name")).values()))
    return (
        f"From the answers of {assistants} to {count_of(len(month.questions), 'question')}, in"
        f" {count_of(len(month.windows), 'ranking')} ({period_dates(month.windows)})."
    )


def _how_often(month: Month) -> str:
    share = month.brand.share
    when = f"{'So far in' if month.start >= this_month() else 'In'} {month.start:%B %Y}"
    simulated = "simulated " * any(window.simulated for window in month.windows)
    answers = f"{count_of(share.answers, f'{simulated}AI answer')} to shoppers’ questions"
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
    earlier, difference, was = earlier_name(month), month.brand.difference, month.earlier_share
    if not month.comparison.cells:
        return f"The questions or assistants have all changed since {earlier}, so the two cannot be compared."
    if not difference:
        return f"The names we look for have changed since {earlier}, so the two months cannot be compared."
    if not was.named and not month.brand.share.named:
        return f"{month.name} was not named in {earlier} either."
    now = month.brand.share.percent
    gap = max(abs(difference.before - was.percent), abs(difference.after - now))
    # The plain shares are easier to read, if they tell the same story as the ones that were tested.
    if gap < NOTABLE_GAP and (difference.change == "noise" or (now - was.percent) * difference.points > 0):
        moved, is_level = f"In {earlier}, {month.name} was named in {was.percent}%", was.percent == now
    else:
        moved = (
            f"Counting only the questions and assistants that both months share, {month.name} was named in"
            f" {difference.before}% in {earlier} and {difference.after}% in {month.start:%B}"
        )
        is_level = not difference.points
    return f"{moved}." if is_level else f"{moved}. {_verdict(month, difference)}"


def _verdict(month: Month, difference: Difference) -> str:
    if too_few_to_test(len(month.comparison.questions)):
        return "With so few questions, we cannot tell any change from chance."
    if difference.change == "noise":
        return "The difference could be chance."
    windows = [*month.earlier, *month.windows]
    course = month.comparison.course(month.slug)
    caveat = f", but {NOT_LASTING[course]}" if len(windows) > 2 and course != LASTING else ""
    verdict = f"The {'gain' if difference.change == 'up' else 'drop'} is more than chance explains{caveat}."
    if Explainer(month.comparison, windows).setup_changes:
        return f"{verdict} An assistant also changed in that time, which may be part of the reason."
    return verdict
