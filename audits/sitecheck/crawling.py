"""The files that a site keeps for crawlers: robots.txt, llms.txt and the sitemap."""

import re
import zlib
from dataclasses import dataclass, field

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError
from protego import Protego

from audits.sitecheck.documents import Document, absolute
from audits.sitecheck.reports import Grade, UnavailableError
from audits.sitecheck.visits import Visit
from index.text.excerpts import quoted
from index.text.phrases import count_of
from verification import signs
from verification.robots import MAX_BYTES, parse_robots

ANSWERING_CRAWLERS = (
    *("OAI-SearchBot", "Claude-SearchBot", "PerplexityBot", "Googlebot", "Bingbot", "Applebot"),
    *("Amzn-SearchBot", "Meta-WebIndexer", "ChatGPT-User", "Claude-User", "Perplexity-User"),
    *("Google-Agent", "Meta-ExternalFetcher", "MistralAI-User", "Amzn-User"),
)
TRAINING_CRAWLERS = (
    *("GPTBot", "ClaudeBot", "Google-Extended", "Applebot-Extended", "Meta-ExternalAgent", "CCBot"),
    "Bytespider",
)
KEY_PATHS = ("/products/", "/collections/", "/docs/", "/pricing")
TEXT_BYTES = MAX_BYTES
SITEMAP_BYTES = 10_000_000
MAX_SITEMAPS = 4
MAX_URLS = 50_000  # in one file, by the sitemap protocol

_HEADING = re.compile(r"# +(\S.*)")
_MARKDOWN_LINK = re.compile(r"\]\([^()\s]{1,2000}\)")


def _robots(visit: Visit) -> tuple[Document | None, Protego]:
    found = visit.get(visit.url_of("/robots.txt"), TEXT_BYTES)
    return found, parse_robots(found.page.text if found else "", ANSWERING_CRAWLERS + TRAINING_CRAWLERS)


def ai_crawlers(visit: Visit) -> Grade:
    found, rules = _robots(visit)
    url = visit.url_of("/robots.txt")

    how = " On Shopify, edit templates/robots.txt.liquid in the theme." if visit.is_shopify else ""

    def blocked(tokens: tuple[str, ...], path: str) -> str:
        return ", ".join(token for token in tokens if not rules.can_fetch(visit.url_of(path), f"[{token}]"))

    if names := blocked(ANSWERING_CRAWLERS, "/"):
        fix = f"In {url}, remove the rule that disallows {names}.{how}"
        return Grade("fail", f"{url} turns away crawlers that fetch pages for answers: {names}.", fix)
    for path in KEY_PATHS:
        if names := blocked(ANSWERING_CRAWLERS, path):
            fix = f"In {url}, allow {path} for {names}.{how}"
            return Grade("weak", f"{url} keeps {names} out of {path}.", fix)
    if names := blocked(TRAINING_CRAWLERS, "/"):
        fix = f"If future models should know you without searching, allow {names} in {url}.{how}"
        return Grade("weak", f"{url} turns away only crawlers that gather training data: {names}.", fix)
    visit.home()  # what robots.txt allows is worth nothing behind a wall
    if not found or found.is_html:
        return Grade("pass", f"{_absence(url, found)} With no rules, every crawler is allowed.")
    return Grade(
        "pass",
        f"{url} allows all {len(ANSWERING_CRAWLERS + TRAINING_CRAWLERS)} assistant and search crawlers checked.",
    )


def _absence(url: str, found: Document | None) -> str:
    if not found:
        return f"{url} was not found."
    return f"{url} is a web page, not the file." if found.is_html else f"{url} is empty."


def _is_text(found: Document) -> bool:
    """Catch-all servers answer with HTML, JSON or a word such as OK."""
    text = found.page.text.strip()
    return not found.is_html and not text.startswith(("<", "{")) and (text.startswith("# ") or "://" in text)


def llms_txt(visit: Visit) -> Grade:
    url, full_url = visit.url_of("/llms.txt"), visit.url_of("/llms-full.txt")
    found = visit.get(url, TEXT_BYTES)
    try:
        full = visit.get(full_url, TEXT_BYTES)
        has_full = bool(full and _is_text(full))
        beside = f"{full_url} is {'there' if has_full else 'missing'}."
    except UnavailableError as error:
        has_full, beside = False, error.cause
    fix = (
        f"Serve Markdown at /llms.txt: a first line “# {visit.name}”, a one-sentence summary, and links to "
        "your key pages. Put their whole text in /llms-full.txt."
    )
    if not found or not _is_text(found):
        visit.home()
        other = found and not found.is_html and found.page.text.strip()
        seen = f"{url} is not Markdown." if other else _absence(url, found)
        return Grade("weak" if has_full else "fail", f"{seen} {beside}", fix)
    heading = _HEADING.match(found.page.text.lstrip())
    if not heading:
        return Grade("weak", f"{url} does not begin with a “# ” heading. {beside}", fix)
    links = len(_MARKDOWN_LINK.findall(found.page.text)) or found.page.text.count("://")
    seen = f"{url} is headed {quoted(heading[1], 60)} and has {count_of(links, 'link')}. {beside}"
    if signs.header_signs(found.page, "file"):
        seen += " Shopify may have generated it."
    return Grade("pass", seen) if links or has_full else Grade("weak", seen, fix)


@dataclass
class _Sitemap:
    """Gathers a sitemap's URLs as the parser reaches them, so that no tree is built."""

    root: str = ""
    urls: list[str] = field(default_factory=list)
    is_broken: bool = False
    is_cut_short: bool = False
    _depth: int = 0
    _text: list[str] = field(default_factory=list)

    def start(self, tag: str, attributes: object) -> None:
        self.root = self.root or tag.rpartition("}")[2]
        self._depth += 1
        self._text.clear()

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        if self._depth == 3 and tag.rpartition("}")[2] == "loc":  # images' URLs lie deeper
            self.urls.append("".join(self._text).strip())
        self._depth -= 1


def _read_sitemap(found: Document) -> _Sitemap:
    body, read = found.page.body, _Sitemap()
    try:
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, SITEMAP_BYTES + 1)
        read.is_cut_short = found.page.truncated or len(body) > SITEMAP_BYTES
        if body.startswith(b"http"):  # the protocol's plain form: a URL on each line
            read.root, read.urls = "urlset", body.decode(errors="replace").split()
            return read
        parser = DefusedXMLParser(target=read, forbid_dtd=True)
        parser.feed(body.lstrip())
        if not read.is_cut_short:
            parser.close()
    except (zlib.error, ParseError, DefusedXmlException, ValueError, LookupError):
        read.is_broken = True
    return read


def sitemap(visit: Visit) -> Grade:
    usual = visit.url_of("/sitemap.xml")
    named: list[str] = []
    failures: list[UnavailableError] = []
    try:
        named = [url for line in _robots(visit)[1].sitemaps if (url := absolute(line, usual))]
    except UnavailableError as error:
        failures.append(error)
    fix = "Serve a valid XML sitemap of your pages at /sitemap.xml, and name it on a Sitemap: line in robots.txt."
    waiting = list(dict.fromkeys([*named[:2], usual]))
    problems: dict[str, str] = {}
    while waiting and len(problems) < MAX_SITEMAPS:
        url = waiting.pop(0)
        try:
            found = visit.get(url, SITEMAP_BYTES)
        except UnavailableError as error:
            failures.append(error)
            problems[url] = error.cause
            continue
        if not found or found.is_html or not found.page.body:
            problems[url] = _absence(url, found)
            continue
        read = _read_sitemap(found)
        if read.root == "sitemapindex":
            problems[url] = f"{url} is an index that led to no list of pages."
            children = dict.fromkeys(absolute(child, url) for child in read.urls[:MAX_SITEMAPS])
            waiting[:0] = [child for child in children if child and child not in (*problems, *waiting)]
        elif grade := _grade_list(visit, url, read, fix):
            return grade
        else:
            problem = (
                "is not a valid sitemap"
                if read.is_broken or read.root != "urlset"
                else "lists no page of the site"
            )
            problems[url] = f"{url} {problem}."
    if failures:
        raise failures[0]
    if waiting:
        raise UnavailableError(
            f"No list of pages turned up in {MAX_SITEMAPS} files, from {next(iter(problems))} on.", fix
        )
    visit.home()
    return Grade("fail", " ".join(problems.values()), fix)


def sitemap_urls(visit: Visit) -> tuple[list[str], bool]:
    """Return the URLs in a store's sitemaps, products first, and whether every relevant file was read whole."""
    usual = visit.url_of("/sitemap.xml")
    waiting = [next((url for line in _robots(visit)[1].sitemaps if (url := absolute(line, usual))), usual)]
    urls: list[str] = []
    is_whole = True
    for _ in range(MAX_SITEMAPS):
        if waiting and (found := visit.get(waiting.pop(0), SITEMAP_BYTES)):
            read = _read_sitemap(found)
            is_whole &= not (read.is_broken or read.is_cut_short)
            if read.root == "sitemapindex":
                children = [child for url in read.urls[:1000] if (child := absolute(url, found.url))]
                named = [child for word in ("product", "collection") for child in children if word in child]
                waiting += named or children
            else:
                urls += read.urls
    return urls, is_whole and not waiting


def _grade_list(visit: Visit, url: str, read: _Sitemap, fix: str) -> Grade | None:
    """Grade one sitemap file, or return None if it lists no page of the site."""
    has_pages = read.root == "urlset" and any(map(visit.owns, read.urls[:1000]))
    split = f"Split it into files of at most {MAX_URLS:,} URLs, under a sitemap index."
    if has_pages and len(read.urls) > MAX_URLS:
        return Grade("weak", f"{url} lists more than the {MAX_URLS:,} URLs that crawlers read.", split)
    if read.is_cut_short:
        raise UnavailableError(
            f"{url} had not ended after {SITEMAP_BYTES / 1e6:g} MB.", "Split it into smaller files."
        )
    if not has_pages:
        return None
    seen = f"{url} lists {count_of(len(read.urls), 'page')}"
    return (
        Grade("weak", f"{seen}, and then its XML breaks.", fix)
        if read.is_broken
        else Grade("pass", f"{seen}.")
    )
