"""The articles that simulated answers cite. Each names some of its industry's brands."""

from html import escape

from simulator import sites, world
from simulator.sites import Reply


def respond(host: str, path: str) -> Reply | None:
    """Return a page of a simulated publisher, or None for any other host."""
    publisher = host.removesuffix(".example")
    industry = next((found for found in world.industries() if publisher in found.publishers), None)
    if industry is None:
        return None
    if path == "/robots.txt":
        is_closed = publisher == industry.publishers[-1]
        return sites.reply(f"User-agent: *\nDisallow: {'/' * is_closed}\n", "text/plain")
    dice = world.dice("article", host, path)
    picks = [brand for brand in industry.brands if dice.random() < brand.chance + 0.1]
    paragraphs = [
        f"This article is simulated, and so is every {industry.product} brand in it. Nobody tested anything.",
        *(f"We liked {brand.name}, which {dice.choice(industry.praise)}." for brand in picks),
        *(f"With some other brands, {caution}." for caution in industry.cautions),
    ]
    return sites.page("A buyer’s guide", body="".join(f"<p>{escape(text)}</p>" for text in paragraphs))
