import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from index.errors import UserError
from index.text.phrases import count_of
from index.windows.exports import to_json
from shortlist.cli.stability_text import format_report
from shortlist.cli.terminal import confirm_spending, say, table, warn
from shortlist.management.base import ShortlistCommand
from stability import deviations, exporting, reports, studies
from stability.models import Study
from stability.plan_file import read_plan


class Command(ShortlistCommand):
    help = "Freeze the plan of a stability study, or report on one. The schedule collects its waves."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
        freeze = actions.add_parser("freeze", help="freeze a plan permanently and schedule its waves")
        freeze.add_argument("plan", type=Path, metavar="PLAN", help="a TOML file")
        freeze.add_argument("--dry-run", action="store_true", help="show the estimate and stop")
        freeze.add_argument("--yes", action="store_true", help="agree to the spending without being asked")
        actions.add_parser("list", help="list the studies and their progress")
        report = actions.add_parser("report", help="show the plan’s hash, the deviations and the results")
        export = actions.add_parser("export", help="write the study’s tables and their datasheet")
        deviate = actions.add_parser("deviate", help="add an entry to the deviation log")
        stop = actions.add_parser("stop", help="cancel the waves that have not started")
        for subcommand in (report, export, deviate, stop):
            subcommand.add_argument("study", metavar="STUDY")
        report.add_argument("--format", choices=["text", "json"], default="text")
        export.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="default: the study’s slug")
        export.add_argument("--codes", action="store_true", help="replace brands and phrases with codes")
        deviate.add_argument("text", metavar="TEXT", help="what changed, and why")
        stop.add_argument("reason", metavar="REASON", help="for the deviation log")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "freeze":
            _freeze(options)
        elif options["action"] == "list":
            _list()
        else:
            actions = {"report": _report, "export": _export, "deviate": _deviate, "stop": _stop}
            actions[options["action"]](studies.get_study(options["study"]), options)


def _freeze(options: dict[str, Any]) -> None:
    proposal = studies.propose(read_plan(options["plan"]))
    draft = proposal.draft
    asks = proposal.question_count * len(proposal.panel) * len(draft.waves)
    rows = [
        ("Study", f"{draft.name} ({draft.slug})"),
        ("Industries", ", ".join(question.slug for question in proposal.questions)),
        ("Panel", ", ".join(f"{assistant.slug} ({assistant.model})" for assistant in proposal.panel)),
        ("Classifier", proposal.classifier or "none"),
        ("Waves", ", ".join(map(str, draft.waves))),
        *([] if draft.hour is None else [("Asked at", f"{draft.hour:02}:00 UTC")]),
        ("Margin, band", f"{draft.margins.margin:g}, ±{draft.margins.band:g}"),
    ]
    (print if options["dry_run"] else say)(
        f"{table(rows)}\n{count_of(asks, 'answer')} with their labels, estimated at {proposal.cost(len(draft.waves))}."
        " Once the plan is frozen, the schedule spends that without asking again."
    )
    for warning in proposal.warnings():
        warn(warning)
    if not options["dry_run"]:
        confirm_spending(yes=options["yes"])
        study = studies.freeze(proposal=proposal)
        print(f"{study.slug} is frozen. Its plan’s SHA-256 is {study.sha256}")
        say("Keep `shortlist up`, or `shortlist beat` and a worker, running on the days of the waves.")


def _list() -> None:
    rows = []
    for study in Study.objects.all():
        states = [wave.state for wave in study.waves.select_related("window")]
        collected = f"{states.count('collected')} of {len(states)}"
        next_wave = study.waves.filter(window=None, missed=False).values_list("planned", flat=True).first()
        rows.append((study.slug, collected, study.deviations.count(), next_wave or "none"))
    print(
        table([("Study", "Collected", "Deviations", "Next wave"), *rows]) if rows else "There are no studies."
    )


def _report(study: Study, options: dict[str, Any]) -> None:
    about, report = studies.about(study), reports.current(study)
    if options["format"] == "json":
        sys.stdout.write(to_json({**about, **report}))
        return
    print(f"Plan frozen at {study.frozen_at:%Y-%m-%d %H:%M} UTC, SHA-256 {study.sha256}")
    if not about["plan"]["intact"]:
        print("The stored plan no longer matches that hash.")
    columns = ("number", "industry", "planned", "date", "state", "answers")
    waves = [[wave.get(name) or "–" for name in columns] for wave in about["waves"]]
    print(
        f"\n{table([('Wave', 'Industry', 'Planned', 'Began', 'State', 'Answers'), *waves], right=(0, 5))}\n"
    )
    log = [f"  {deviation['at'][:10]}  {deviation['text']}" for deviation in about["deviations"]]
    print("\n".join(["Deviations:", *log]) if log else "Deviations: none.")
    if studies.is_unfinished(about):
        print("\nThe study is not finished, so any results are provisional.")
    if report["answers"]:
        print(f"\n{format_report(study.name, report)}", end="")


def _export(study: Study, options: dict[str, Any]) -> None:
    folder = options["output"] or Path(study.slug)
    files = exporting.StudyData(study, codes=options["codes"]).files()
    for name in ("plan.json", "answers.csv", "use-cases.csv"):
        if options["codes"] and (folder / name).exists():
            raise UserError(f"{folder / name} would reveal the brands. Choose another folder with -o.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content.encode())
            print(folder / name)
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}.") from None


def _deviate(study: Study, options: dict[str, Any]) -> None:
    deviations.note(study=study, text=options["text"])
    print(f"The log of {study.slug} now has {count_of(study.deviations.count(), 'entry')}.")


def _stop(study: Study, options: dict[str, Any]) -> None:
    print(
        f"Canceled {count_of(studies.stop(study=study, reason=options['reason']), 'wave')} of {study.slug}."
    )
