from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from index.errors import UserError
from index.models import Industry
from index.text.domains import clean_domain
from index.windows.exports import to_json
from shortlist.cli.terminal import say, table
from shortlist.cli.watching import check_stores
from shortlist.management.base import ShortlistCommand
from verification import stores
from verification.models import Store


class Command(ShortlistCommand):
    help = "Check whether stores run on Shopify. With no domains, check all that are due."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("domains", nargs="*", metavar="DOMAIN")
        parser.add_argument("--all", action="store_true", help="every listed store, due or not")
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, *args: Any, **options: Any) -> None:
        domains = list(dict.fromkeys(map(_domain, options["domains"])))
        if options["all"] or not domains:
            listed = stores.track(stores.domains_of(Industry.objects.all()))
            wanted = listed if options["all"] else stores.unchecked(listed)
            domains += wanted.exclude(domain__in=domains).values_list("domain", flat=True)
        chosen = stores.recheck(domains=domains)
        check_stores(chosen)
        checked = {store.domain: store for store in chosen.select_related("latest", "latest_definite")}
        found = [_report(checked[domain]) for domain in domains]
        if options["format"] == "json":
            print(to_json(found), end="")
        elif found:
            print(table([(store["domain"], store["verdict"], _remark(store)) for store in found]))
        else:
            say("No store is due for a check.")


def _domain(text: str) -> str:
    try:
        domain = clean_domain(text)
    except ValueError as error:
        raise UserError(str(error)) from None
    if not domain:
        raise UserError("A domain cannot be empty.")
    return domain


def _report(store: Store) -> dict[str, Any]:
    assert store.latest and store.standing
    return {
        "domain": store.domain,
        "verdict": store.latest.verdict,
        "evidence": store.latest.evidence,
        "final_url": store.latest.final_url or None,
        "standing_verdict": store.standing.verdict,
        "simulated": settings.SIMULATED,
    }


def _remark(report: dict[str, Any]) -> str:
    stands = f" The earlier verdict, {report['standing_verdict']}, stands."
    remark = " ".join(report["evidence"][:1]) + (
        stands if report["standing_verdict"] != report["verdict"] else ""
    )
    return f"(simulated) {remark}" if report["simulated"] else remark
