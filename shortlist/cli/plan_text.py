"""Shows the options that fit a budget, for `plan` and the first run of `up`."""

from collections.abc import Sequence
from decimal import Decimal

from scans.calls.money import in_dollars
from scans.planning import Option, clients_note
from shortlist.cli.terminal import table


def options_text(options: Sequence[Option], *, budget: Decimal, total: int) -> str:
    if not options:
        return f"No schedule fits {in_dollars(budget)} a month. {clients_note()}".strip()
    rows: list[Sequence[object]] = [("", "Panel", "Scans", "Industries", "A month")]
    for number, option in enumerate(options, 1):
        covered = f"{len(option.industries)} of {total}"
        rows.append((number, option.name, option.cadence, covered, in_dollars(option.cost)))
    lines = [f"What fits {in_dollars(budget)} a month:", table(rows, right=(0, 3, 4)), ""]
    panels = dict.fromkeys(group.panel for option in options for group in option.groups)
    lines += [f"{panel.name}: {panel.description}" for panel in panels]
    if any(option.cadence_days > 7 for option in options):
        lines.append("With fewer scans, rankings are older and trends take longer to show.")
    return "\n".join([*lines, *filter(None, [clients_note()])])
