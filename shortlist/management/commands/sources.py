from typing import Any

from django.core.management.base import CommandParser

from index.catalog.catalog_rules import get_industry
from index.catalog.lookup import match_brand
from index.errors import UserError
from index.models import Brand, Industry, audience
from index.sources.exports import sources_csv, sources_data
from index.sources.pooling import Pool
from index.sources.readings import pages_naming_rivals
from index.sources.recent import RECENT, ids_of
from index.text.phrases import count_of
from index.windows.exports import to_json
from shortlist.cli.terminal import table
from shortlist.cli.watching import read_pages
from shortlist.management.base import ShortlistCommand, positive
from verification import cited_pages

SHOWN = 25


class Command(ShortlistCommand):
    help = "List the pages that assistants cited in recent windows, and the searches that they ran."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industry", metavar="INDUSTRY")
        parser.add_argument(
            "--brand", metavar="SLUG", help="only answers that name a rival and not this brand"
        )
        parser.add_argument(
            "--windows",
            type=positive,
            default=RECENT,
            metavar="N",
            help=f"how many to pool (default {RECENT})",
        )
        parser.add_argument(
            "--refresh", action="store_true", help="first read the most cited pages, within the weekly limit"
        )
        parser.add_argument("--format", choices=["text", "json", "csv"], default="text")

    def handle(self, *args: Any, **options: Any) -> None:
        industry = get_industry(options["industry"])
        if not (last := industry.windows.in_use().newest_first().first()):
            raise UserError(f"{industry.slug} has no published window yet.")
        brand = None if options["brand"] is None else brand_named(options["brand"], industry)
        pool = Pool.up_to(last, own=ids_of(brand) if brand else (), count=options["windows"])
        if not pool.windows:
            raise UserError(f"{brand} is in none of the recent windows of {industry.slug}.")
        if options["refresh"]:
            read_pages(cited_pages.request(last=last))
        if options["format"] == "json":
            about = {"industry": industry.slug, "brand": brand and brand.slug}
            print(to_json({**about, **sources_data(pool)}), end="")
        elif options["format"] == "csv":
            print(sources_csv(pool), end="")
        else:
            print("\n\n".join(_paragraphs(pool, brand)))
            if brand and (gaps := pages_naming_rivals(brand, last, count=options["windows"])[:SHOWN]):
                rows = [(gap.page.url, gap.rivals_text) for gap in gaps]
                print("\n" + table([(f"Page that does not name {brand}", "It names"), *rows]))


def brand_named(text: str, industry: Industry) -> Brand:
    with audience.of(industry):
        brand = Brand.objects.filter(slug=text.lower()).first() or match_brand(text)
    if not brand:
        raise UserError(f"No brand has the slug {text!r}.")
    return brand


def _paragraphs(pool: Pool, brand: Brand | None) -> list[str]:
    opening = (
        f"{count_of(len(pool.cited), 'page')} cited in {count_of(len(pool.answers), 'public answer')}"
        + (f" naming a rival and not {brand}" if brand else "")
        + f", from {', '.join(window.key for window in pool.windows)}."
        + (" The data is simulated." if pool.is_simulated else "")
    )
    paragraphs = [opening]
    for heading, pages in (("Cited page", pool.cited), ("Retrieved, but not cited", pool.retrieved)):
        if rows := [(len(page.answers), page.kind, page.url) for page in pages[:SHOWN]]:
            paragraphs.append(table([("Answers", "Kind", heading), *rows], right=(0,)))
    if searches := [(len(search.answers), search.query) for search in pool.searches[:SHOWN]]:
        paragraphs.append(table([("Answers", "Search"), *searches], right=(0,)))
    if max(len(pool.cited), len(pool.retrieved), len(pool.searches)) > SHOWN:
        paragraphs.append(f"Each list shows at most {SHOWN}. Use --format json for all of them.")
    return paragraphs
