"""What the site check reads: the stores' files for crawlers, and four invented live-chat widgets' sites."""

import json
from dataclasses import dataclass
from html import escape

from simulator.world import dice

Reply = tuple[int, dict[str, str], bytes]

CATEGORY = "live chat"


@dataclass(frozen=True)
class Widget:
    name: str
    domain: str
    package: str

    @property
    def handle(self) -> str:
        return self.domain.partition(".")[0]

    @property
    def script_host(self) -> str:
        return f"widget.{self.domain}"


PARLO = Widget(
    "Parlo Chat", "parlochat.example", "@parlochat/widget"
)  # the audited one, with the most problems
CHATTERWICK = Widget("Chatterwick", "chatterwick.example", "@chatterwick/react")
HELPWREN = Widget("Helpwren", "helpwren.example", "helpwren-js")
MURMURDESK = Widget("Murmurdesk", "murmurdesk.example", "@murmurdesk/embed")
WIDGETS = (PARLO, CHATTERWICK, HELPWREN, MURMURDESK)

_STORE_COPY = (
    "{name} makes a short range of everyday goods, and sells them straight to the people who use them.",
    "Every order is packed within two working days, and delivery is free once the basket is large enough.",
    "If something is not right for you, send it back within thirty days and we will refund it in full.",
    "Subscribers choose how often a parcel comes, and can skip, change or cancel it whenever they like.",
    "We list where each material comes from, who made the product and how it was tested before it left us.",
    "Our small team answers every message itself, usually on the same day and always within two.",
    "Gift cards, bundles and refills are on sale all year, and new batches arrive at the start of each month.",
)
_WIDGET_COPY = (
    "{name} is a live chat widget for Shopify stores, WordPress and any other site.",
    "Visitors write from the page that they are on, and your team answers from one shared inbox.",
    "Each conversation shows the shopper’s basket and past orders, so nobody has to ask for an order number.",
    "Saved replies and a simple bot handle questions about delivery and returns while you are away.",
    "The widget loads after the rest of the page, follows your colors and speaks twenty languages.",
    "Reports show how quickly people were answered, and which conversations ended in a sale.",
    "Apps for phones and tablets let a founder reply between packing parcels, and transcripts go out by mail.",
)
_DOCS_COPY = (
    "This guide explains how the widget is loaded, configured and removed again.",
    "Start by copying your workspace key from the settings screen, under Channels.",
    "Options control position, accent color, greeting, opening hours and which pages stay silent.",
    "Call identify after a customer logs in to attach their name and address to later messages.",
    "Events fire when the panel opens, closes or receives something new; subscribe to feed your analytics.",
    "Under a content security policy, allow our script host for scripts, frames and connections.",
    "Nothing is stored in the browser until a visitor sends a first line.",
)
_PLANS = {
    PARLO: "Plans for teams of every size. Start a free trial, or talk to sales for a quote.",
    CHATTERWICK: "Free plan: $0 for two seats. Growth: $19 a month. Scale: $59 a month.",
    HELPWREN: "Free plan: $0 for one seat. Team: $15 a month for five seats.",
    MURMURDESK: "Starter: $29 a month. Business: $89 a month. Both begin with a free trial.",
}
_BLOCKED = {PARLO: ("GPTBot", "OAI-SearchBot", "ClaudeBot"), MURMURDESK: ("GPTBot", "CCBot")}


def reply(body: str, kind: str = "text/plain", status: int = 200) -> Reply:
    return status, {"content-type": f"{kind}; charset=utf-8"}, body.encode()


def page(title: str, head: str = "", body: str = "", status: int = 200) -> Reply:
    html = (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>{head}'
        f"</head><body><h1>{escape(title)}</h1><p>This site is simulated.</p>{body}</body></html>"
    )
    return reply(html, "text/html", status)


def json_ld(kind: str, name: str, **more: object) -> str:
    data = json.dumps({"@context": "https://schema.org", "@type": kind, "name": name, **more})
    safe = data.replace("<", "\\u003c")
    return f'<script type="application/ld+json">{safe}</script>'


def store_extras(domain: str, name: str) -> tuple[str, str]:
    """Return extra HTML for a store's head and body. It does not affect the Shopify verdict."""
    roll = dice("homepage", domain)
    full = f"{name} is a simulated store that sells its own small range, with free returns."
    description = roll.choices([_description(full), _description("Welcome"), ""], [6, 2, 2])[0]
    whole = json_ld("OnlineStore", name, url=f"https://{domain}/")
    data = roll.choices([whole, json_ld("WebSite", name), whole.replace("}", ",}"), ""], [5, 2, 1, 2])[0]
    sentences = roll.choices([7, 3, 0], [7, 2, 1])[0]
    return description + data, _prose(_STORE_COPY[:sentences], name) + _link("/cart", "Cart")


def store_file(domain: str, name: str, path: str) -> Reply | None:
    roll = dice(path, domain)
    if path == "/robots.txt":
        return _robots(roll.choices([(), ("GPTBot", "CCBot"), ("GPTBot", "PerplexityBot")], [7, 2, 1])[0])
    if path == "/llms.txt" and roll.random() < 0.6:
        return _llms(name, domain, "/collections/all")
    return None


def widget_page(host: str, target: str) -> Reply | None:
    """Return a page of a widget's site, or None if the host is not a widget's."""
    widget = next((widget for widget in WIDGETS if f".{host}".endswith(f".{widget.domain}")), None)
    if widget is None:
        return None
    if host == widget.script_host:
        return reply(f"// {widget.name} is simulated, and this script does nothing.\n", "text/javascript")
    return _widget_pages(widget).get(target.partition("?")[0]) or page("Page not found", status=404)


def _widget_pages(widget: Widget) -> dict[str, Reply]:
    name, domain = widget.name, widget.domain
    pages = {
        "/": _widget_home(widget),
        "/docs": page(f"{name} docs", body=_prose(_DOCS_COPY, name) + _link("/docs/install", "Install")),
        "/docs/install": page(f"Install {name}", body=_install_guide(widget)),
        "/pricing": page(f"{name} pricing", body=f"<p>{_PLANS[widget]}</p>"),
    }
    pages["/sitemap.xml"] = sitemap(domain, list(pages))
    pages["/robots.txt"] = _robots(_BLOCKED.get(widget, ()))
    if widget in (CHATTERWICK, HELPWREN):
        pages["/llms.txt"] = _llms(name, domain, "/docs")
    if widget is CHATTERWICK:
        pages["/llms-full.txt"] = reply("\n\n".join([f"# {name} (simulated)", *_DOCS_COPY]))
        spec = {
            "openapi": "3.1.0",
            "info": {"title": f"{name} (simulated)", "version": "1"},
            "paths": {"/conversations": {}, "/messages": {}},
        }
        pages["/openapi.json"] = reply(json.dumps(spec), "application/json")
    return pages


def _widget_home(widget: Widget) -> Reply:
    name = widget.name
    links = [
        _link("/docs", "Docs"),
        _link("/pricing", "Pricing"),
        _link(f"https://apps.shopify.com/{widget.handle}", "Shopify app"),
    ]
    if widget is PARLO:
        body = _prose(_WIDGET_COPY[:2], name) + '<div id="app"></div>'
        return page(name, _description("Chat, reimagined."), body + " ".join(links))
    links.append(_link(f"https://github.com/{widget.handle}", "GitHub"))
    head = _description(f"{name} is a simulated live chat widget for Shopify stores and other sites.")
    head += json_ld("Organization" if widget is MURMURDESK else "SoftwareApplication", name)
    return page(name, head, _prose(_WIDGET_COPY, name) + " ".join(links))


def _install_guide(widget: Widget) -> str:
    if widget is PARLO:
        return "<p>Sign in to your dashboard to copy your personal embed code. A REST API is available.</p>"
    tag = f'<script src="https://{widget.script_host}/v1.js" data-key="YOUR_KEY" async></script>'
    guide = (
        f"<p>Paste this before the closing body tag.</p><pre><code>{escape(tag)}</code></pre>"
        f"<p>Or use the package.</p><pre><code>npm install {widget.package}</code></pre>"
    )
    if widget is CHATTERWICK:
        guide += "<p>Use the key demo to try it without an account. There is a REST API too.</p>"
    return guide


def _prose(sentences: tuple[str, ...], name: str) -> str:
    return "".join(f"<p>{escape(sentence.format(name=name))}</p>" for sentence in sentences)


def _link(url: str, text: str) -> str:
    return f'<a href="{url}">{text}</a>'


def _description(text: str) -> str:
    return f'<meta name="description" content="{escape(text)}">'


def _robots(blocked: tuple[str, ...]) -> Reply:
    groups = [f"User-agent: {token}\nDisallow: /\n" for token in blocked]
    return reply("\n".join(["# Simulated\nUser-agent: *\nDisallow: /checkout\n", *groups]))


def _llms(name: str, domain: str, path: str) -> Reply:
    return reply(f"# {name}\n\n> This site is simulated.\n\n## Pages\n\n- [Start](https://{domain}{path})\n")


def sitemap(domain: str, paths: list[str]) -> Reply:
    urls = "".join(f"<url><loc>https://{domain}{path}</loc></url>" for path in paths)
    return reply(f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>', "text/xml")
