"""Reading a page as its reader would, and a small site to read. Every brand and answer is synthetic."""

import json
from html.parser import HTMLParser

from django.utils import timezone

from index.files.records import BrandRow
from index.models import Brand
from tests.factories import make_industry, make_window
from verification.models import Store, StoreCheck

TEAS = "/industries/teas/"
FIRST, LATEST = f"{TEAS}2026-03-02/", f"{TEAS}2026-03-09/"
HOSTILE = "<img src=x onerror=alert(1)>\"'</script>"
SOURCES = [{"url": "https://steeped.example/best", "title": "The best teas", "domain": "steeped.example"}]
VERDICTS = {"Brightleaf": "not_shopify", "Duskpetal": "unreachable"}


class Html(HTMLParser):
    """`text` is the body's words, `tags` every (name, attributes), and `rows` each table row's cells."""

    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.rows, self.marks, self.data = source, [], [], [], []
        self._words, self._open = [], set()
        self.feed(source)
        self.text = " ".join("".join(self._words).split())
        self.rows = [[" ".join(cell.split()) for cell in row] for row in self.rows]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._open.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
        elif tag == "mark":
            self.marks.append("")
        elif tag in ("small", "dd", "dt", "li", "p"):
            self.handle_data(" ")

    def handle_endtag(self, tag):
        self._open.discard(tag)

    def handle_data(self, data):
        if "script" in self._open:
            self.data.append(json.loads(data))
        elif "head" not in self._open:
            self._words.append(data)
        if self._open & {"td", "th"}:
            self.rows[-1][-1] += data
        if "mark" in self._open:
            self.marks[-1] += data

    def all(self, tag, **wanted):
        return [found for name, found in self.tags if name == tag and wanted.items() <= found.items()]

    @property
    def links(self):
        return [found["href"] for found in self.all("a") if "href" in found]

    def row(self, start):
        """The first row with a cell that starts so."""
        return next(row for row in self.rows if any(cell.startswith(start) for cell in row))


def record_verdict(domain, verdict, evidence="The homepage sets Shopify's cookies."):
    store = Store.objects.create(domain=domain, due_at=timezone.now())
    store.latest = StoreCheck.objects.create(
        store=store, checked_at=timezone.now(), verdict=verdict, evidence=[evidence]
    )
    store.save()


def make_teas():
    """Two windows of 10 questions. Oakwell really gains, Mossgrove drops out, Gemini is private and fails once."""
    fernly = BrandRow("teas", "Fernly", "fernly.example", ("Green Frond",), ("Fernly Road",), "test")
    names = (fernly, "Oakwell", "Wren & Alder", "Mossgrove", "Quietcup", "Brightleaf", "Duskpetal")
    industry = make_industry(brands=names, questions=10)
    for brand in Brand.objects.listed_in(industry):
        record_verdict(brand.domain, VERDICTS.get(brand.name, "shopify"))
    before = ["Fernly."] * 8 + ["Fernly or Mossgrove.", "Wren & Alder."]
    make_window(industry, {"chatgpt": before, "gemini": before}, verdicts=VERDICTS)
    chatgpt = [
        "## Picks\n\n1. **Fernly** is mild.\n2. [Oakwell](https://oakwell.example/) is strong.\n\n"
        "| Also | Why |\n|---|---|\n| **Wren** &amp; Alder | Smoky |\n| Brightleaf | Cheap |",
        *["Try Fernly, then Oakwell."] * 7,
        "Oakwell, or Duskpetal.",
        "Fernly.",
    ]
    gemini = ["Confidentially, fERNLY."] * 7 + ["Oakwell.", "Oakwell.", None]
    answers = {"chatgpt": chatgpt, "gemini": gemini}
    return make_window(industry, answers, verdicts=VERDICTS, model="model-2", citations=SOURCES)


def make_hostile():
    """Two windows in which every piece of outside text tries to be markup."""
    name = f"Evil {HOSTILE}"
    brands = [BrandRow("traps", name, "evil.example", ("Evilco",), (HOSTILE,), "test"), "Plainly"]
    industry = make_industry("traps", brands=brands, questions=[f"Which {HOSTILE}?", "W" * 300])
    industry.name = HOSTILE
    industry.save()
    record_verdict("evil.example", "shopify", HOSTILE)
    text = (
        f'Evilco {HOSTILE} [a](javascript:alert(1)) ![b](https://far.example/b.png) <https://far.example/"x>'
        f"\n\n<script>alert(1)</script>\n\n{'w' * 300}"
    )
    citations = [
        {"url": "javascript:alert(1)", "title": HOSTILE, "domain": HOSTILE},
        {"url": f"https://far.example/{HOSTILE}", "title": "", "domain": "far.example"},
    ]
    for model in ("model-1", HOSTILE):
        window = make_window(industry, {"chatgpt": [text, "Plainly"]}, model=model, citations=citations)
    return window


def addresses(window):
    """One of each kind of page about this window."""
    base, question = window.get_absolute_url(), window.question_set.questions()[0].pk
    first, second = window.results.values_list("entry__slug", flat=True)[:2]
    return [
        "/",
        window.industry.get_absolute_url(),
        f"{base}?assistant=chatgpt&sort=brand",
        f"{base}?view=all",
        f"{base}changes/",
        f"{base}questions/",
        f"{base}questions/{question}/",
        f"{window.industry.get_absolute_url()}questions/{question}/",
        f"{base}answers/?brand={first}",
        f"{base}answers/?without={first}",
        *(f"{base}answers/{question}/{member.slug}/" for member in window.panel.all()),
        f"{base}products/",
        f"{base}sources/",
        f"{base}sources/?brand={second}",
        f"/brands/{first}/",
        f"/brands/{second}/",
        f"/brands/{first}/report/{window.date:%Y-%m}/",
        f"/compare/?brands={first},{second}",
        f"{base}embed/",
        "/weekly/",
        "/findings/",
        "/data/",
        "/search/?q=e",
        "/methodology/",
        "/corrections/",
    ]
