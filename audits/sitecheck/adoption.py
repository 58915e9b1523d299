"""Whether an agent can learn from a product's own pages how to use it, and what it costs."""

import re

from audits.sitecheck.documents import Document, absolute, json_object
from audits.sitecheck.reports import Grade, SkipError
from audits.sitecheck.visits import DOCS_PATH, PRICING_PATH, Visit, first, needs_account, require_whole
from index.text.excerpts import quoted
from index.text.phrases import count_of

DOCS_WORDS = 80
SPEC_PATHS = ("/openapi.json", "/openapi.yaml", "/swagger.json")

_SNIPPET = re.compile(
    r"<(?:script|iframe)\b[^\n]{0,200}"
    r"|\b(?:npm (?:install|i)|(?:yarn|pnpm|bun|uv|cargo) add|npx|(?:pip3?|pipx|gem|brew) install"
    r"|composer require|go (?:get|install)|docker (?:run|pull)|dotnet add package) +\S[^\n]{0,200}",
    re.IGNORECASE,
)
_PRICE = re.compile(r"[$€£¥₹] ?\d[\d,.]{0,9}(?<![,.])|\b\d[\d,.]{0,9} ?(?:[€£]|(?:usd|eur|gbp)\b)")
_FREE_PLAN = re.compile(r"\bfree (?:plan|tier|forever)\b|\bforever free\b|\bfree:? ?[$€£]0(?![.,]?\d*[1-9])")
_TRIAL = re.compile(r"\bfree trial\b|\b(?:try|start) (?:it )?(?:for )?free\b")
_ACCOUNT = r"(?:account|sign.?up|signing up|registration|log.?in|api key)"
_NO_ACCOUNT = re.compile(
    rf"\bno {_ACCOUNT}(?: or [a-z ]{{1,15}})? (?:is )?(?:needed|required|necessary)\b"
    rf"|\b(?:try|use|test|start|works?|runs?)\b[^.!?]{{0,50}} without (?:creating )?(?:an? )?{_ACCOUNT}\b"
)
_DENIAL = re.compile(r"(?:\b(?:no|not|never|cannot)|n[’']t)(?: \w+){0,2} $")
_PLAYGROUND = re.compile(r"playground|sandbox|live.demo")
_SPEC_FILE = re.compile(r"(?:openapi|swagger)[\w./-]{0,60}\.(?:json|ya?ml)$", re.IGNORECASE)
_QUOTED_SPEC = re.compile(r"""["']([\w:./-]{0,200}(?:openapi|swagger)[\w.-]{0,40}\.(?:json|ya?ml))["']""")
_YAML_VERSION = re.compile(r"""^(?:openapi|swagger): *["']?(\d[\d.]{0,8})""", re.MULTILINE)
_YAML_PATH = re.compile(r"""^ {1,4}["']?/[^\s]{0,300}: *\r?$""", re.MULTILINE)
_PUBLIC_API = re.compile(
    r"\b(?:rest(?:ful)?|http|public) api\b|\bapi (?:reference|docs|documentation)\b|\bopenapi\b"
)


def find_affirmed(pattern: re.Pattern[str], page: Document) -> str:
    """Return the page's first match that does not follow a denial, as in "no free plan"."""
    text = page.markup.text
    for match in pattern.finditer(text):
        if not _DENIAL.search(text[max(0, match.start() - 40) : match.start()]):
            return match[0]
    return ""


def docs(visit: Visit) -> Grade:
    page = visit.docs()
    fix = "Publish documentation as plain HTML at /docs, open to all, and link to it from the homepage."
    if not page:
        require_whole(visit.home())
        return Grade("fail", f"Neither the homepage’s links nor {visit.url_of(DOCS_PATH)} led to docs.", fix)
    if needs_account(page):
        return Grade("fail", f"{page.page.redirects[0]} leads to a sign-in page, {page.url}.", fix)
    seen = f"{page.url} shows {count_of(page.markup.words, 'word')} before any script runs."
    if page.markup.words >= DOCS_WORDS:
        return Grade("pass", seen)
    require_whole(page)
    return Grade(
        "weak",
        seen,
        "Render the docs on the server, and open them with what the product does and how to start.",
    )


def install_snippet(visit: Visit) -> Grade:
    for page in visit.pages():
        for sample in page.samples:
            if match := _SNIPPET.search(sample):
                return Grade("pass", f"{page.url} shows {quoted(match[0])}.")
    searched = visit.searched()
    fix = (
        "Put the exact script tag or install command in a code block on a public page that the docs link to."
    )
    guide = visit.install_guide()
    if guide and not needs_account(guide):
        return Grade(
            "weak", f"{guide.url} is about setting up, but has no script tag or install command.", fix
        )
    return Grade("fail", f"No script tag or install command is shown on {searched}.", fix)


def pricing(visit: Visit) -> Grade:
    page, home = visit.pricing(), visit.home()
    fix = "State each plan’s price and limits, and any free plan, as text at /pricing, linked from the homepage."
    if page and not needs_account(page):
        plan = "It offers a free plan." if find_affirmed(_FREE_PLAN, page) else "It names no free plan."
        if prices := _prices(page):
            return Grade("pass", f"{page.url} shows {prices}. {plan}")
        require_whole(page)
        return Grade("weak", f"{page.url} shows no price before scripts run. {plan}", fix)
    seen = f"Neither the homepage’s links nor {visit.url_of(PRICING_PATH)} led to a public pricing page."
    if prices := _prices(home):
        return Grade("weak", f"{seen} The homepage shows {prices}.", fix)
    require_whole(home)
    return Grade("fail", seen, fix)


def _prices(page: Document) -> str:
    return ", ".join(list(dict.fromkeys(_PRICE.findall(page.markup.text)))[:4])


def before_signup(visit: Visit) -> Grade:
    for page in visit.pages():
        if words := find_affirmed(_NO_ACCOUNT, page):
            return Grade("pass", f"{page.url} says {quoted(words)}.")
    linked = [
        link.url
        for link in visit.links()
        if visit.owns(link.url) and _PLAYGROUND.search(f"{link.text} {link.url}")
    ]
    playground = visit.first_page(linked[:1])
    if playground and not needs_account(playground):
        return Grade("pass", f"{playground.url} is a playground that opens without an account.")
    searched = visit.searched()
    fix = (
        "Offer a test key or a playground that works without an account, and say so beside the install steps."
    )
    for page in visit.pages():
        if words := find_affirmed(_FREE_PLAN, page) or find_affirmed(_TRIAL, page):
            return Grade(
                "weak",
                f"{page.url} says {quoted(words)}, but shows no way to start without an account.",
                fix,
            )
    return Grade(
        "fail", f"Nothing on {searched} offers a start without an account, a free plan or a trial.", fix
    )


def api_spec(visit: Visit) -> Grade:
    visit.home()
    pages = visit.pages()
    linked = [link.url for link in visit.links() if _SPEC_FILE.search(link.path)]
    linked += [
        absolute(path, page.url) for page in pages for path in _QUOTED_SPEC.findall(page.markup.scripts)
    ]
    linked = [url for url in dict.fromkeys(linked) if visit.owns(url) or visit.resembles(url)][:2]
    claims = [
        page.url
        for page in pages
        if find_affirmed(_PUBLIC_API, page)
        or any(link.text == "api" and visit.owns(link.url) for link in page.links)
    ]
    tried = [*linked, *map(visit.url_of, SPEC_PATHS if claims or linked else SPEC_PATHS[:1])]

    def read(url: str) -> Document | None:
        found = visit.get(url)
        if not found or found.is_html:
            return None
        require_whole(found)
        return found if _spec(found) else None

    fix = "Publish an OpenAPI file with every endpoint at /openapi.json, and link to it from the docs."
    if (found := first(read, tried)) and (spec := _spec(found)):
        seen = f"{found.url} is an OpenAPI {spec[0]} description with {count_of(spec[1], 'path')}."
        return Grade("pass", seen) if spec[1] else Grade("weak", seen, fix)
    searched = visit.searched()
    if not (claims or linked):
        raise SkipError(f"No public API is mentioned on {searched}.")
    where = ", ".join(dict.fromkeys(tried))
    return Grade("fail", f"The site mentions an API, but no OpenAPI description is at {where}.", fix)


def _spec(found: Document) -> tuple[str, int] | None:
    """Return the version and number of paths, if this is an OpenAPI description."""
    if (content := json_object(found.page)) is not None:
        version, paths = content.get("openapi") or content.get("swagger"), content.get("paths")
        if not (isinstance(version, str) and re.fullmatch(r"\d[\d.]{0,8}", version)):
            return None
        return version, len(paths) if isinstance(paths, dict) else 0
    match = _YAML_VERSION.search(found.page.text)
    return (match[1], len(_YAML_PATH.findall(found.page.text))) if match else None
