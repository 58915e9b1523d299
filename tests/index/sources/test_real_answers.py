"""The pages that mattress brands are missing from, against a separate calculation from the public bundles."""

import json
import re
from collections import Counter

from index.models import Assistant
from tests.data import shared
from tests.shortlist.site.pages import Html

INDUSTRY = "mattress-queen-side-sleeper-1500"


def bare(url):
    """A deliberately simple rule. In these answers, only Yelp's query chooses a page."""
    url = re.sub(r"^https?://(www\.|m\.)?", "", url).partition("#")[0].replace("&amp;", "&")
    return url if url.startswith("yelp.com") else url.partition("?")[0].rstrip("/")


def test_every_count_can_be_recomputed_from_the_bundles(db, command, client, tmp_path):
    for name in ("questions.csv", "brands.csv", "answers.jsonl"):
        lines = (shared("answers") / name).read_text("utf-8").split("\n")
        kept = [line for line in lines if INDUSTRY in line or line.startswith("industry,")]
        (tmp_path / name).write_text("\n".join(kept), "utf-8")
    assert command("load", "--open", tmp_path / "questions.csv", tmp_path / "brands.csv").code == 0
    assert "Published 3 windows" in command("ingest", tmp_path / "answers.jsonl").out
    Assistant.objects.update(public=True)  # Google’s text is withheld at first
    keys = ["2025-05-24", "2025-05-24-2", "2025-05-24-3"]
    bundles = [client.get(f"/industries/{INDUSTRY}/{key}.bundle.json").json() for key in keys]
    answers = []
    for bundle in bundles:
        for record in bundle["answer_records"]:
            named = {
                mention["slug"]
                for mention in bundle["mentions"]
                if (mention["question"], mention["assistant"]) == (record["question"], record["assistant"])
            }
            answers.append((named, {bare(citation["url"]) for citation in record["citations"]}))
    assert len(answers) == 24

    def expected(slug):
        kept = (pages for named, pages in answers if not slug or (named and slug not in named))
        return Counter(page for pages in kept for page in pages)

    for slug in ["", *(brand["slug"] for brand in bundles[-1]["roster"])]:
        data = json.loads(
            command("sources", INDUSTRY, "--format=json", *[f"--brand={slug}"] * bool(slug)).out
        )
        found = [(bare(page["url"]), page["answers"]) for page in data["pages"]]
        assert sorted(found) == sorted(expected(slug).items())
        assert [count for _, count in found] == sorted(expected(slug).values(), reverse=True)

    page, counts = Html(client.get("/brands/casper/").text), expected("casper")
    articles = [bare(link) for link in page.links if bare(link) in counts]
    shown = [int(count) for count in re.findall(r"Cited in (\d+) answer", page.text)]
    assert shown == [counts[url] for url in articles] == [count for _, count in counts.most_common(6)]
    assert "sleepfoundation.org/best-mattress/best-mattress-for-side-sleepers" in articles
