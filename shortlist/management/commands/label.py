import sys
from collections import Counter
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import transaction

from index.catalog.catalog_rules import get_industry
from index.errors import UserError
from index.models import Industry, Window
from index.text.phrases import count_of
from scans.alerts import send_alerts
from scans.calls import money
from scans.models import Batch, Call
from shortlist.cli.terminal import confirm_spending, say, table, warn
from shortlist.cli.watching import make_calls
from shortlist.management.base import ShortlistCommand, dollars
from stability import classifiers, report_text, reports
from stability.classifiers import Subject
from stability.orders import Order
from stability.studies import get_study


class Command(ShortlistCommand):
    help = "Label mentions for the stability report. Scans do this automatically, but imports do not."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("industries", nargs="*", metavar="INDUSTRY")
        add("--all", action="store_true", help="every industry that has a published window")
        add("--study", metavar="STUDY", help="a study’s waves")
        add("--pin", default="", metavar="ASSISTANT", help="switch to its small model and relabel everything")
        add("--retest", action="store_true", help="relabel a tenth of the answers and report the agreement")
        add("--budget", type=dollars, metavar="USD", help="the most that this command may spend")
        add("--dry-run", action="store_true", help="show the estimate and stop")
        add("--yes", action="store_true", help="spend without asking")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["pin"] and (options["study"] or options["retest"]):
            raise UserError(
                "--pin cannot be used with --retest, or with --study, whose classifier is frozen."
            )
        orders = [
            Order(subject, pin=options["pin"], retest=options["retest"]) for subject in _subjects(options)
        ]
        complete = True
        if wanted := [order for order in orders if order.is_needed]:
            _show_estimate(wanted, options)
            if options["dry_run"]:
                return
            confirm_spending(yes=options["yes"])
            complete = _run_orders(wanted, options["budget"])
        for order in orders:
            _show_result(order)
        if not complete:
            sys.exit(1)


def _subjects(options: dict[str, Any]) -> list[Subject]:
    if [bool(options[name]) for name in ("industries", "all", "study")].count(True) != 1:
        raise UserError("Name the industries to label, or give --all or --study.")
    if options["study"]:
        return [get_study(options["study"])]
    published = Industry.objects.filter(windows__in=Window.objects.in_use()).distinct()
    if not (found := list(dict.fromkeys(map(get_industry, options["industries"]))) or list(published)):
        raise UserError("No industry has a published window.")
    return list(found)


def _show_estimate(orders: list[Order], options: dict[str, Any]) -> None:
    total, left = sum((order.cost for order in orders), money.Spend()), money.left_this_month()
    rows = [(order.subject.slug, order.classifier, order.answers, order.cost) for order in orders]
    (print if options["dry_run"] else say)(
        f"{table([('Subject', 'Classifier', 'Answers', 'Estimate'), *rows], right=(2, 3))}\n"
        f"Estimated at {total}. {money.in_dollars(left)} is left under this month’s cap."
    )
    limit = min(left, settings.SCAN_CAP * len(orders) if options["budget"] is None else options["budget"])
    if total.against_cap > limit:
        warn(
            f"That is more than the {money.in_dollars(limit)} allowed. It will stop there, and can be resumed."
        )


def _run_orders(orders: list[Order], budget: Decimal | None) -> bool:
    total = sum(order.cost.against_cap for order in orders)
    with transaction.atomic():
        classifiers.lock_subjects(order.subject for order in orders)
        started = [
            batch.pk
            for order in orders
            for batch in order.start(budget * order.cost.against_cap / total if budget and total else budget)
        ]
    batches = Batch.objects.filter(pk__in=started)
    make_calls(batches, "Labeling")
    reports.compute_due()
    send_alerts()
    failed = Call.objects.filter(batch__in=batches, state=Call.State.FAILED)
    causes = Counter(
        failed.filter(subject__classifier__in=[o.classifier.pk for o in orders]).values_list("detail")
    )
    for (cause,), times in causes.most_common(3):
        warn(f"{count_of(times, 'call')} failed. {cause}")
    if capped := batches.exclude(stopped_by="").exists():
        warn("A cap was reached. The labels so far are saved. Run the command again to continue.")
    return not (causes or capped)


def _show_result(order: Order) -> None:
    report = reports.current(order.subject)
    print(f"{order.subject.slug}: {report['labelled']:,} of {count_of(report['answers'], 'answer')} labeled.")
    for name, finding in report_text.retests(report) if order.retest else ():
        print(f"  {name}: {finding}")
