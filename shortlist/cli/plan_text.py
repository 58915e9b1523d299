"""Shows the options that fit a budget, for `plan` and the first run of `up`."""

from collections.abc import Sequence
from decimal import Decimal

from index.text.phrases import listed
from scans.calls.money import in_dollars
from scans.planning import Option
from shortlist.cli.terminal import table


def cadence(days: int) -> str:
    return "weekly" if days == 7 else f"every {days} days"


def options_text(options: Sequence[Option], *, budget: Decimal, total: int) -> str:
    if not options:
        return f"No schedule fits {in_dollars(budget)} a month."
    rows: list[Sequence[object]] = [("", "Panel", "Scans", "Industries", "A month")]
    for number, option in enumerate(options, 1):
        covered = f"{len(option.industries)} of {total}"
        rows.append(
            (number, option.panel.name, cadence(option.cadence_days), covered, in_dollars(option.cost))
        )
    lines = [f"What fits {in_dollars(budget)} a month:", table(rows, right=(0, 3, 4)), ""]
    for panel in dict.fromkeys(option.panel for option in options):
        about = (
            panel.gives_up or ", ".join(f"{member.name} ({member.model})" for member in panel.members) + "."
        )
        needs = f" It needs {listed(panel.needs)}." if panel.needs else ""
        lines.append(f"{panel.name}: {about}{needs}")
    if any(option.cadence_days > 7 for option in options):
        lines.append("With fewer scans, rankings are older and trends take longer to show.")
    return "\n".join(lines)
