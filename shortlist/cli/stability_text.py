"""A stability report for the terminal."""

from collections.abc import Iterator, Sequence

from index.method.tally import round_half_up
from index.text.phrases import count_of
from shortlist.cli.terminal import table
from stability import report_text
from stability.analysis.records import MEASURES
from stability.analysis.report_types import AssistantReport, Core, Curve, CurvePoint, Rate, StabilityReport

CORE_SHOWN = 5


def format_report(title: str, report: StabilityReport) -> str:
    return "\n\n".join(_parts(title, report)) + "\n"


def _two_places(value: float) -> str:
    return f"{round_half_up(value, 2):.2f}"


def _rate(rate: Rate | CurvePoint | None) -> str:
    if not rate:
        return "–"
    if rate["low"] is None or rate["high"] is None or not report_text.has_interval(rate):
        return _two_places(rate["rate"])
    return f"{_two_places(rate['rate'])} ({_two_places(rate['low'])}–{_two_places(rate['high'])})"


def _runs(core: Core | None) -> str:
    if not core:
        return "–"
    return (
        str(core["runs"])
        if core["fewest_runs"] == core["runs"]
        else f"{core['fewest_runs']} to {core['runs']}"
    )


def _section(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    if rows := [row for row in rows if any(cell != "–" for cell in row[1:])]:
        yield table([heading, *rows])


def _parts(title: str, report: StabilityReport) -> Iterator[str]:
    assistants = list(report["assistants"].values())
    facts = [count_of(report["answers"], "answer"), count_of(report["questions"], "question")]
    if report["first_day"] and report["last_day"]:
        facts.append(" to ".join(dict.fromkeys((report["first_day"], report["last_day"]))))
    if used := len(report.get("windows", ())):
        latest = f"the latest {used} of " if used < report["all_windows"] else ""
        facts.append(latest + count_of(report["all_windows"], "window"))
    yield f"{title}{' (simulated)' if report.get('simulated') else ''}: {', '.join(facts)}"
    if assistants:
        yield "\n".join(report_text.headline(assistant) for assistant in assistants)
    if caveats := report_text.caveats(report):
        yield "\n".join(f"{label}. {sentence}" for label, sentence in caveats)
    if any(assistant["pairs"] for assistant in assistants):
        yield from _rates(report, assistants)
        for assistant in assistants:
            yield from _assistant(report, assistant)
    names = {slug: assistant["name"] for slug, assistant in report["assistants"].items()}
    agreement = []
    for pair in report["agreement"]:
        both = " and ".join(names[slug] for slug in pair["assistants"])
        agreement.append((both, _rate(pair["named"]), _rate(pair["shortlist"])))
    yield from _section(("Agreement", MEASURES["named"], MEASURES["shortlist"]), agreement)
    yield "\n".join(f"{name}: {finding}" for name, finding in report_text.controls(report))


def _rates(report: StabilityReport, assistants: list[AssistantReport]) -> Iterator[str]:
    names = [assistant["name"] for assistant in assistants]
    rows = [
        (title, *(_rate(assistant["repeat"][name]) for assistant in assistants))
        for name, title in MEASURES.items()
    ]
    rows.append(
        ("Top choice stays shortlisted", *(_rate(assistant["top_choice_stays"]) for assistant in assistants))
    )
    yield from _section(("Repeat rate (90% interval)", *names), rows)

    measure = "shortlist" if report["labelled"] else "named"
    cores = [assistant["core"][measure] for assistant in assistants]
    core_rows: dict[str, list[Rate | None]] = {
        "Places held in every run": [core["every_run"] if core else None for core in cores],
        "Places held in one run only": [core["one_run"] if core else None for core in cores],
        "Brands in 80% of runs or more": [core["brands_in_most_runs"] if core else None for core in cores],
        "Brands in one run only": [core["brands_in_one_run"] if core else None for core in cores],
        "Shared by different questions": [assistant["baseline"][measure] for assistant in assistants],
    }
    yield from _section(
        ("Shortlists" if report["labelled"] else "Names", *names),
        [
            ("Runs per question", *map(_runs, cores)),
            *((title, *map(_rate, rates)) for title, rates in core_rows.items()),
        ],
    )
    shares = [dict(report_text.label_shares(assistant)) for assistant in assistants]
    yield from _section(
        ("Share of answers that", *names),
        [(title, *(_rate(own[title]) for own in shares)) for title in shares[0]],
    )
    yield from _curves("Repeat rate by days apart", names, [[own["curve"]] for own in assistants])
    for other in ("top_choice", "use_case"):
        drawn = [[curve for curve in own["other_curves"] if curve["measure"] == other] for own in assistants]
        yield from _curves(f"{MEASURES[other]}, by days apart", names, drawn)


def _curves(title: str, names: Sequence[str], drawn: list[list[Curve]]) -> Iterator[str]:
    """`drawn` has each assistant's curve, or none."""
    curves = [
        {(point["from"], point["to"] or 0): point for curve in own for point in curve["points"]}
        for own in drawn
    ]
    yield from _section(
        (title, *names),
        [
            (
                f"{least}–{most}" if most else f"{least}+",
                *(_rate(curve.get((least, most))) for curve in curves),
            )
            for least, most in sorted({gap for curve in curves for gap in curve})
        ],
    )


def _assistant(report: StabilityReport, assistant: AssistantReport) -> Iterator[str]:
    lines = [assistant["name"], f"  Drift. {report_text.drift_sentence(assistant['drift'])}"]
    if tests := [(f"  {title}", *rest) for title, *rest in report_text.tests(assistant)]:
        lines.append(table(tests))
    core = assistant["core"][report_text.main_measure(assistant)]
    if core and core["brands"]:
        listed = (
            f"{report['brands'][brand['brand']]['name']} ({brand['questions']})"
            for brand in core["brands"][:CORE_SHOWN]
        )
        lines.append(f"  In {report_text.every_run(core)}, by number of questions: {', '.join(listed)}")
    if kinds := report_text.caution_kinds(assistant):
        lines.append(f"  Cautions by kind: {kinds}")
    for check in report_text.robustness_checks(assistant):
        lines.append(f"  {check.title}: {_rate(check.rate)} from {check.detail}")
    yield "\n".join(lines)
