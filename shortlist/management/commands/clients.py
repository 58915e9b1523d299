from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from index.errors import UserError
from index.models import Industry
from scans import planning
from scans.calls import money
from shortlist.backups import automatic
from shortlist.cli.terminal import ask, confirm_spending, say, table
from shortlist.clients import costs, deleting, exporting, links
from shortlist.database import erase_freed_pages
from shortlist.management.base import ShortlistCommand


class Command(ShortlistCommand):
    help = "List the private industries with their costs, or resume, pause, export or delete them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action", nargs="?", default="list", choices=["list", "resume", "pause", "export", "delete"]
        )
        parser.add_argument("industries", nargs="*", metavar="INDUSTRY")
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="for export; default: SLUG.zip")
        parser.add_argument("--yes", action="store_true", help="do not ask")

    def handle(self, *args: Any, **options: Any) -> None:
        action, clients = (
            options["action"],
            list(dict.fromkeys(map(links.get_private, options["industries"]))),
        )
        if options["output"] and action != "export":
            raise UserError("-o goes with export.")
        if action == "list":
            _list(clients or list(Industry.objects.filter(private=True)))
        elif not clients or (len(clients) > 1 and action in ("export", "delete")):
            raise UserError(f"Name one private industry to {action}. `shortlist clients` lists them.")
        elif action == "resume":
            say("\n".join(costs.resuming(clients)))
            confirm_spending(yes=options["yes"])
            print(*map(costs.resume, clients), sep="\n")
        elif action == "pause":
            print(*map(costs.pause, clients), sep="\n")
        elif action == "export":
            _export(clients[0], options["output"] or Path(exporting.filename(clients[0])))
        else:
            _delete(clients[0], yes=options["yes"])


def _list(clients: list[Industry]) -> None:
    if not clients:
        print("There are no clients. `shortlist load FILE --private` adds one.")
        return
    pricer = planning.Pricer()
    rows = [
        (
            *(
                client.slug,
                client.client,
                f"every {client.cadence_days} days" if client.scheduled else "paused",
            ),
            *(money.in_dollars(pricer.full_cost(client)), costs.budget_text(client)),
            money.in_dollars(money.used_by(client)),
        )
        for client in clients
    ]
    header = ("Industry", "Client", "Scans", "A month", "Budget", "Spent this month")
    print(table([header, *rows], right=(3, 4, 5)), "", *costs.summary(), sep="\n")


def _export(client: Industry, path: Path) -> None:
    try:
        with path.open("xb") as file:
            try:
                exporting.write(client, file)
            except BaseException:
                path.unlink()
                raise
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name another file with -o.") from None
    print(f"Wrote {path}.")


def _delete(client: Industry, *, yes: bool) -> None:
    say("\n".join(deleting.consequences(client)))
    if not yes and ask(f"To go ahead, type {client.slug}:") != client.slug:
        raise UserError("Not confirmed, so nothing was deleted. Add --yes to skip the question.")
    deleting.delete(client)
    erase_freed_pages()
    print(f"Deleted {client.slug}.")
    if not automatic.keep_up_or_alert():
        raise UserError("The automatic backups still hold it, until a new one can be written.")
