import gzip

from audits.sitecheck import crawling
from tests.audits.sitecheck.synthetic import DOWN, WALL, cases, data, endless, home, text

LLMS = "# Fernly\n\n> Synthetic.\n\n- [Docs](https://fernly.example/docs)\n"
ENTRY = "<url><loc>https://fernly.example/a</loc><image><loc>https://cdn.example/a</loc></image></url>"
LIST = (
    f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{ENTRY * 2}</urlset>'
)
ENTITIES = f'<!DOCTYPE urlset [<!ENTITY a "{ENTRY}">]><urlset>&a;&a;</urlset>'


def robots(rules):
    return {"/robots.txt": text(rules)}


def index(*paths):
    children = "".join(f"<sitemap><loc>https://fernly.example{path}</loc></sitemap>" for path in paths)
    return text(f"<sitemapindex>{children}</sitemapindex>")


@cases(
    ({}, "pass", "not found"),
    ({"/robots.txt": home()}, "pass", "web page"),
    (robots("User-agent: *\nDisallow: /admin"), "pass", "allows all 22"),
    (robots("User-agent: Claude\nUser-agent: Google\nDisallow: /"), "pass", "allows all"),
    (robots("User-agent: *\nDisallow: /\nAllow: /"), "pass", "allows all"),
    (robots("User-agent: gptbot/1.1 # no\nDisallow: /"), "weak", "training data: GPTBot."),
    (robots("User-agent: Applebot-Extended\nDisallow: /"), "weak", ": Applebot-Extended."),
    (robots("User-agent: Claude-User\nDisallow: /docs"), "weak", "Claude-User out of /docs/"),
    (robots("\ufeffUser-agent: PerplexityBot\r\nDisallow: /*"), "fail", ": PerplexityBot."),
    (
        robots("User-agent: *\nDisallow: /\n\nUser-agent: Googlebot\nAllow: /"),
        "fail",
        "PerplexityBot, Bingbot",
    ),
    ({"/": WALL, **robots("User-agent: *\nDisallow: /")}, "fail", "OAI-SearchBot"),
    ({"/": WALL, **robots("User-agent: *\nAllow: /")}, "skipped", "turns robots away"),
    ({"/robots.txt": WALL}, "skipped", "turns robots away"),
    ({"/robots.txt": (429, {}, "")}, "skipped", "HTTP 429"),
    ({"/robots.txt": DOWN}, "skipped", "HTTP 503"),
)
def test_ai_crawlers(expect, pages, result, evidence):
    expect("ai_crawlers", pages, result, evidence)


def test_a_group_of_thousands_of_crawlers_and_rules_is_read(expect):
    agents = "".join(f"User-agent: b{number}\n" for number in range(10_000))
    rules = "".join(f"Disallow: /{number}\n" for number in range(10_000))
    expect("ai_crawlers", robots(f"{agents}User-agent: GPTBot\n{rules}Disallow: /"), "weak", "GPTBot")


@cases(
    ({"/llms.txt": text(LLMS), "/llms-full.txt": text(LLMS)}, "pass", "llms-full.txt is there"),
    (
        {"/llms.txt": (200, {"Content-Type": "text/html"}, "\ufeff" + LLMS)},
        "pass",
        "llms-full.txt is missing",
    ),
    ({"/llms.txt": text(LLMS), "/llms-full.txt": DOWN}, "pass", "HTTP 503"),
    ({"/llms.txt": (200, {"powered-by": "Shopify"}, LLMS)}, "pass", "Shopify may have generated"),
    ({"/llms.txt": text("# Fernly")}, "weak", "0 links"),
    ({"/llms.txt": text("See https://fernly.example/docs")}, "weak", "heading"),
    ({"/llms-full.txt": text(LLMS)}, "weak", "llms.txt was not found"),
    ({}, "fail", "not found"),
    ({"/llms.txt": text("")}, "fail", "empty"),
    ({"/llms.txt": data({"see": "https://fernly.example"})}, "fail", "not Markdown"),
    ({"/llms.txt": DOWN}, "skipped", "HTTP 503"),
)
def test_llms_txt(expect, pages, result, evidence):
    expect("llms_txt", pages, result, evidence)


@cases(
    ({"/sitemap.xml": text("\n" + LIST)}, "pass", "2 pages"),
    ({"/sitemap.xml": index("/gone.xml", "/a.xml"), "/a.xml": text(LIST)}, "pass", "/a.xml lists 2"),
    ({**robots("Sitemap: /a.xml.gz"), "/a.xml.gz": text(gzip.compress(LIST.encode()))}, "pass", "2 pages"),
    ({"/sitemap.xml": (200, {"Content-Encoding": "gzip"}, gzip.compress(LIST.encode()))}, "pass", "2 pages"),
    ({**robots("Sitemap: /a.txt"), "/a.txt": text("https://fernly.example/")}, "pass", "1 page"),
    ({"/sitemap.xml": text(LIST[:-5])}, "weak", "XML breaks"),
    ({}, "fail", "not found"),
    ({"/sitemap.xml": text("<urlset/>")}, "fail", "lists no page"),
    ({"/sitemap.xml": text(LIST.replace("fernly", "other"))}, "fail", "lists no page"),
    ({"/sitemap.xml": text(ENTITIES)}, "fail", "not a valid sitemap"),
    ({"/sitemap.xml": text(b"\x1f\x8bnot gzip")}, "fail", "not a valid sitemap"),
    ({"/sitemap.xml": text('<?xml version="1.0" encoding="nonsense"?><urlset/>')}, "fail", "not a valid"),
    ({"/sitemap.xml": index("/sitemap.xml")}, "fail", "led to no list"),
    ({"/sitemap.xml": index("/a.xml"), "/a.xml": DOWN}, "skipped", "HTTP 503"),
    ({"/robots.txt": DOWN}, "skipped", "HTTP 503"),
)
def test_sitemap(expect, pages, result, evidence):
    expect("sitemap", pages, result, evidence)


def test_a_compressed_sitemap_is_not_expanded_without_end(expect):
    bomb = gzip.compress(f"<urlset>{ENTRY}".encode() + b" " * (crawling.SITEMAP_BYTES * 2), 1)
    expect("sitemap", {"/sitemap.xml": text(bomb)}, "skipped", "had not ended after 10 MB")


def test_a_sitemap_that_never_ends_does_not_pass(expect):
    expect("sitemap", {"/sitemap.xml": endless("<urlset>", ENTRY * 1000)}, "weak", "more than the 50,000")


def test_an_endless_chain_of_indexes_is_left(expect, web):
    web.otherwise = lambda host, path: index(f"{path}x") if "sitemap" in path else (404, {}, "")
    expect("sitemap", {}, "skipped", "in 4 files")
    assert sum("sitemap" in address for address in web.asked) == 4
