"""A stability report for the terminal."""

from collections.abc import Iterator, Sequence

from index.method.tally import round_half_up
from index.text.phrases import count_of
from shortlist.cli.terminal import table
from stability import report_text
from stability.analysis.records import MEASURES
from stability.report_text import Data

CORE_SHOWN = 5


def format_report(title: str, report: Data) -> str:
    return "\n\n".join(_parts(title, report)) + "\n"


def _two_places(value: float) -> str:
    return f"{round_half_up(value, 2):.2f}"


def _rate(rate: Data | None) -> str:
    if not rate:
        return "–"
    if rate["low"] is None:
        return _two_places(rate["rate"])
    return f"{_two_places(rate['rate'])} ({_two_places(rate['low'])}–{_two_places(rate['high'])})"


def _section(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    if rows := [row for row in rows if any(cell != "–" for cell in row[1:])]:
        yield table([heading, *rows])


def _parts(title: str, report: Data) -> Iterator[str]:
    assistants = list(report["assistants"].values())
    facts = [count_of(report["answers"], "answer"), count_of(report["questions"], "question")]
    if report["days"]:
        facts.append(" to ".join(dict.fromkeys((report["first_day"], report["last_day"]))))
    if used := len(report.get("windows", ())):
        latest = f"the latest {used} of " if used < report["all_windows"] else ""
        facts.append(latest + count_of(report["all_windows"], "window"))
    yield f"{title}{' (simulated)' if report.get('simulated') else ''}: {', '.join(facts)}"
    if assistants:
        yield "\n".join(report_text.headline(each) for each in assistants)
    if cautions := report_text.cautions(report):
        yield "\n".join(f"{label}. {sentence}" for label, sentence in cautions)
    if any(each["pairs"] for each in assistants):
        yield from _rates(report, assistants)
        for each in assistants:
            yield from _assistant(report, each)
    names = {slug: each["name"] for slug, each in report["assistants"].items()}
    shown = ("named", "shortlist")
    yield from _section(
        ("Agreement", *(MEASURES[name] for name in shown)),
        [
            (" and ".join(names[slug] for slug in pair["assistants"]), *(_rate(pair[name]) for name in shown))
            for pair in report["agreement"]
        ],
    )
    yield "\n".join(f"{name}: {finding}" for name, finding in report_text.controls(report))


def _rates(report: Data, assistants: list[Data]) -> Iterator[str]:
    names = [each["name"] for each in assistants]
    rows = [
        (title, *(_rate(each["repeat"][name]) for each in assistants)) for name, title in MEASURES.items()
    ]
    rows.append(("Top choice stays shortlisted", *(_rate(each["top_choice_stays"]) for each in assistants)))
    yield from _section(("Repeat rate (90% interval)", *names), rows)

    measure = "shortlist" if report["labelled"] else "named"
    cores = [each["core"][measure] or {} for each in assistants]
    yield from _section(
        ("Shortlists" if report["labelled"] else "Names", *names),
        [
            ("Places held in every run", *(_rate(core.get("every_run")) for core in cores)),
            ("Places held in one run only", *(_rate(core.get("one_run")) for core in cores)),
            ("Shared by different questions", *(_rate(each["baseline"][measure]) for each in assistants)),
        ],
    )
    curves = [{(p["from"], p["to"] or 0): p for p in each["curve"]["points"]} for each in assistants]
    yield from _section(
        ("Repeat rate by days apart", *names),
        [
            (
                f"{least}–{most}" if most else f"{least}+",
                *(_rate(curve.get((least, most))) for curve in curves),
            )
            for least, most in sorted({gap for curve in curves for gap in curve})
        ],
    )


def _assistant(report: Data, assistant: Data) -> Iterator[str]:
    lines = [assistant["name"], f"  Drift. {report_text.drift_sentence(assistant['drift'])}"]
    if tests := [(f"  {title}", *rest) for title, *rest in report_text.tests(assistant)]:
        lines.append(table(tests))
    measure = report_text.main_measure(assistant)
    if brands := (assistant["core"][measure] or {}).get("brands"):
        listed = (
            f"{report['brands'][each['brand']].get('name', each['brand'])} ({each['questions']})"
            for each in brands[:CORE_SHOWN]
        )
        lines.append(f"  In every run, by number of questions: {', '.join(listed)}")
    for model, own in assistant["by_model"].items():
        lines.append(f"  With {model}: {_rate(own['repeat'][measure])} from {count_of(own['pairs'], 'pair')}")
    yield "\n".join(lines)
