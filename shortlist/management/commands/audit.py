import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import transaction
from django.db.models import Q

from audits import exports, findings_text, holds, lifecycle, products, recounting
from audits.closing import Closings
from audits.drivers import DRIVERS
from audits.models import Audit, Product, Run
from audits.product_file import ProductFile, read_product
from index.errors import UserError
from index.jobs.running import run
from index.jobs.work import Work
from index.text.phrases import count_of
from scans.alerts import send_alerts
from scans.calls import batches, money
from scans.calls.sending import Calls
from scans.models import Batch
from shortlist import demo
from shortlist.cli.terminal import confirm_spending, progress, say, table, warn
from shortlist.management.base import ShortlistCommand, dollars

FORMATS = {"json": exports.audit_json, "csv": exports.audit_csv}


class Command(ShortlistCommand):
    help = "Ask whether assistants pick a product, and write its report. An unfinished audit is resumed."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("product", nargs="?", metavar="PRODUCT", help="a brand’s or product’s slug, or a TOML file")
        add("--format", choices=FORMATS, help="print the audit as data")
        add("--private", action="store_true", help="in that data, include text that is not public")
        add("--new-requests", action="store_true", help="write new requests; the report then shows no change")
        add("--budget", type=dollars, metavar="USD", help="the most that this command may spend")
        add("--dry-run", action="store_true", help="show the estimate and stop")
        add("--yes", action="store_true", help="spend without asking")
        add("--abandon", action="store_true", help="abandon the unfinished audit")
        add("--finish", action="store_true", help="finish a held audit as it is")
        add("--recount", action="store_true", help="count the latest audit again with today’s aliases; free")

    def needs_demo_history(self, options: dict[str, Any]) -> bool:
        return bool(options["product"]) and not _is_file(options["product"])

    def handle(self, *args: Any, **options: Any) -> None:
        given = options["product"] or demo.product_file()
        if not given:
            raise UserError("Name a brand’s slug or a product’s TOML file, or try --demo.")
        source = read_product(Path(given)) if _is_file(given) else given
        if sum(options[name] for name in ("abandon", "finish", "recount")) > 1:
            raise UserError("Give only one of --abandon, --finish and --recount.")
        if options["finish"] or options["recount"]:
            self.settle(source, options)
            return
        # Roll back, so that nothing is saved before the spending is confirmed.
        with transaction.atomic():
            product = _product(source)
            audit = product.audits.running().first()
            if not options["abandon"]:
                self.show_estimate(product, audit, options)
            transaction.set_rollback(True)
        if options["abandon"]:
            if not audit:
                raise UserError(f"{product} has no unfinished audit.")
            if not options["dry_run"]:
                lifecycle.abandon_audit(audit=audit)
            print(f"{audit} {'would be' if options['dry_run'] else 'is'} abandoned.")
        elif not options["dry_run"]:
            is_demo_product = not options["product"]
            confirm_spending(yes=options["yes"] or is_demo_product)
            audit = _begin(source, audit, options, example=is_demo_product)
            _watch(audit)
            send_alerts()
            self.report(audit, options)

    def settle(self, source: ProductFile | str, options: dict[str, Any]) -> None:
        """Recount or finish the product's latest audit. Neither sends a call."""
        with transaction.atomic():
            product = _product(source)
            if not (audit := product.audits.exclude(status=Audit.Status.ABANDONED).first()):
                raise UserError(f"{product} has no audit.")
            if options["recount"]:
                say(f"Runs of {audit} that a recount changes: {recounting.recount(audit=audit)}.")
            else:
                lifecycle.finish_as_it_is(audit=audit)
            if options["dry_run"]:
                transaction.set_rollback(True)
                print("Nothing was changed.")
                return
        audit = Audit.objects.get(pk=audit.pk)
        _watch(audit)
        send_alerts()
        self.report(audit, options)

    def show_estimate(self, product: Product, audit: Audit | None, options: dict[str, Any]) -> None:
        if audit and options["new_requests"]:
            raise UserError(f"{audit} is unfinished. Leave out --new-requests to resume it, or --abandon it.")
        if audit and audit.hold == Audit.Hold.NAMES:
            raise UserError(_held(audit))
        if audit:
            lifecycle.calls_to_resume(audit)
            cost, lines = lifecycle.cost_to_finish(audit), [f"{audit} is unfinished, and will be resumed."]
        else:
            plan = lifecycle.plan(product, new_requests=options["new_requests"])
            cost, lines = plan.cost, findings_text.plan_lines(plan)
        left = money.left_this_month()
        lines.append(f"Estimated at {cost}. {money.in_dollars(left)} is left under this month’s cap.")
        (print if options["dry_run"] else say)("\n".join(lines))
        limit = min(left, settings.AUDIT_CAP if options["budget"] is None else options["budget"])
        if cost.against_cap > limit:
            warn(
                f"That is more than the {money.in_dollars(limit)} allowed. It will stop there, and can be resumed."
            )

    def report(self, audit: Audit, options: dict[str, Any]) -> None:
        if audit.hold and not audit.batch.stopped_by:
            say(_held(audit))
            sys.exit(1)
        if audit.status == Audit.Status.RUNNING:
            cap = "SHORTLIST_MONTHLY_CAP" if audit.batch.stopped_by == Batch.Cap.MONTH else "its budget"
            say(f"{audit} stopped at {cap}. Its progress is saved. Run the command again to continue.")
            sys.exit(1)
        failed = audit.runs.filter(status=Run.Status.FAILED)
        for agent, error, detail in sorted(set(failed.values_list("agent_name", "error", "detail")))[:10]:
            warn(f"Some runs of {agent} failed. {error} {detail}".strip())
        if audit.status != Audit.Status.FINISHED:
            raise UserError(f"{audit} has no result. {audit.failure}")
        link = f"Report: {audit.link or 'its link is revoked; make a new one in the admin'}"
        if options["format"]:
            sys.stdout.write(FORMATS[options["format"]](audit, private=options["private"]))
            say(link)
            return
        data = exports.audit_data(audit)
        rows = [
            (
                findings_text.agent_label(e["id"], e["name"]),
                findings_text.brief(e["picked"]),
                findings_text.brief(e["considered"]),
            )
            for e in data["by_agent"]
        ]
        facts = f"{count_of(len(data['runs']), 'run')}, {failed.count()} failed, cost {money.spent_on([audit.batch])}"
        print(f"\n{findings_text.finding(data)}{' (Simulated.)' if audit.simulated else ''}\n")
        print(table([("Agent", "Picked", "Considered"), *rows], right=(1, 2)))
        print(f"\n{facts}\n{link}")


def _held(audit: Audit) -> str:
    if audit.hold == Audit.Hold.NAMES:
        advice = "If that is the product, add it to the aliases and use --recount. If not, use --finish."
    else:
        advice = "What it has is kept. Run the command again to ask for the rest"
        advice += ", or --abandon it." if holds.why_incomplete(audit) else ", or --finish without it."
    return f"{audit} is held. {audit.failure} {advice}"


def _is_file(text: str) -> bool:
    """Tell a path from a slug, which has no dots or slashes."""
    return any(mark in text for mark in "./\\")


def _product(source: ProductFile | str) -> Product:
    return (
        products.find_product(source) if isinstance(source, str) else products.save_product(described=source)
    )


@transaction.atomic
def _begin(
    source: ProductFile | str, audit: Audit | None, options: dict[str, Any], *, example: bool
) -> Audit:
    lifecycle.try_paused_again()
    product = _product(source)
    if not audit:
        return lifecycle.start_audit(
            product=product, new_requests=options["new_requests"], budget=options["budget"], example=example
        )
    lifecycle.resume_audit(audit=audit, budget=options["budget"])
    return audit


def _watch(audit: Audit) -> None:
    """Show progress until the audit ends, is held or stops at a cap."""
    row = Audit.objects.filter(pk=audit.pk)
    works: list[Work] = [Calls(Batch.objects.filter(pk=audit.batch_id)), Closings(row)]
    extra = [work for driver in DRIVERS.values() for work in driver.work(audit)]
    with progress("Runs") as report:

        def until() -> bool:
            batches.still_working(Batch.objects.filter(pk=audit.batch_id))  # raises if the batch is stuck
            is_over = (
                not row.running().filter(Q(hold="") | Q(batch__settled=False), batch__stopped_by="").exists()
            )
            if total := audit.runs.count():
                report(audit.runs.exclude(status=Run.Status.RUNNING).count(), total)
            return is_over

        run([*works, *extra], until=until)
    audit.refresh_from_db()
    audit.batch.refresh_from_db()
