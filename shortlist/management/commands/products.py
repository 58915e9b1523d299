from typing import Any

from django.core.management.base import CommandParser

from index.catalog.catalog_rules import get_industry
from index.errors import UserError
from index.models import Feed, Window
from index.opendata.tables import TABLES
from index.products import extracting
from index.products.exports import product_rows
from index.products.recent import Sighting, of_brand, pooled, problems_in, sightings
from index.sources.recent import ids_of, recent_windows
from index.text.phrases import count_of
from index.windows.exports import to_csv, to_json
from shortlist.cli.terminal import table, warn
from shortlist.cli.watching import read_feeds
from shortlist.management.base import ShortlistCommand
from shortlist.management.commands.sources import brand_named
from verification import feeds

SHOWN = 25


class Command(ShortlistCommand):
    help = (
        "List the products that assistants named in recent windows, with their prices, sellers and problems."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industry", metavar="INDUSTRY")
        parser.add_argument("--brand", metavar="SLUG", help="only this brand’s products")
        parser.add_argument("--refresh", action="store_true", help="first read the stores’ feeds")
        parser.add_argument("--format", choices=["text", "json", "csv"], default="text")

    def handle(self, *args: Any, **options: Any) -> None:
        industry = get_industry(options["industry"])
        if not (last := industry.windows.in_use().newest_first().first()):
            raise UserError(f"{industry.slug} has no published window yet.")
        brand = None if options["brand"] is None else brand_named(options["brand"], industry)
        windows = list(recent_windows(last))
        if brand and not recent_windows(last, own=ids_of(brand)):
            raise UserError(f"{brand} is in none of the recent windows of {industry.slug}.")
        _bring_up_to_date(windows, refresh=options["refresh"])
        if options["format"] == "text":
            print(_text(sightings(windows, *([of_brand(ids_of(brand))] if brand else [])), windows))
            return
        rows = list(product_rows(windows, own=ids_of(brand) if brand else ()))
        if options["format"] == "json":
            about = {"industry": industry.slug, "brand": brand and brand.slug}
            print(to_json({**about, "windows": [window.key for window in windows], "products": rows}), end="")
        else:
            header = [column.name for column in TABLES["products"].columns]
            print(to_csv(header, ([row[name] for name in header] for row in rows)), end="")


def _bring_up_to_date(windows: list[Window], *, refresh: bool) -> None:
    extracting.request(Window.objects.filter(pk__in=[window.pk for window in windows], extraction=None))
    wanted = feeds.refresh(windows) if refresh else Feed.objects.none()
    read_feeds(wanted)
    for domain, failure in wanted.exclude(failure="").order_by("domain").values_list("domain", "failure"):
        warn(f"{domain}: {failure}")


def _text(seen: list[Sighting], windows: list[Window]) -> str:
    products = pooled(seen)
    opening = f"{count_of(len(products), 'product')} named in {', '.join(window.key for window in windows)}."
    paragraphs = [opening + " The data is simulated." * any(window.simulated for window in windows)]
    rows = [
        (
            *(product.answers, product.latest.brand or "", product.latest.name),
            *(product.quoted, product.latest.store_price_text),
            ", ".join(seller for seller, _ in product.sellers[:3]),
        )
        for product in products[:SHOWN]
    ]
    if rows:
        header = ("Answers", "Brand", "Product", "Quoted", "At its store", "Sold by")
        paragraphs.append(table([header, *rows], right=(0, 3, 4)))
    else:
        paragraphs.append(
            "A product in an answer’s text is found through its store’s feed. --refresh reads them."
        )
    if len(products) > SHOWN:
        paragraphs.append(f"These are the top {SHOWN}. Use --format json for all of them.")
    if problems := [f"{problem.brand}: {problem.problem_text}" for problem in problems_in(seen)]:
        paragraphs.append("\n".join([f"{count_of(len(problems), 'problem')}:", *problems]))
    return "\n\n".join(paragraphs)
