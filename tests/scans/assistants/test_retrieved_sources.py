"""Search results that an answer does not cite are shown, but never counted as citations."""

import json

from index.windows.bundles import bundle_json
from scans.assistants import perplexity
from scans.windows import stored_citations
from shortlist.site.evidence.answer_grid import Evidence, cited
from shortlist.site.links import window_url
from tests.factories import make_industry, make_window


def test_retrieved_results_are_kept_and_marked(client, db):
    text = "Try Fernly.[1] See https://linked.example/"
    names = ["cited", "found", "linked"]
    results = [{"id": number, "url": f"https://{name}.example/"} for number, name in enumerate(names, 1)]
    message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
    output = [{"type": "search_results", "results": results}, message]
    reply = perplexity.parse({"status": "completed", "output": output})
    sources = stored_citations(reply.citations, reply.text, reply.retrieved)
    window = make_window(make_industry(questions=1), {"perplexity": [text]}, citations=sources)

    [cell] = Evidence(window).answered
    assert [source.domain for source in cited([cell])] == ["cited.example", "linked.example"]
    for url in (cell.url, window_url("sources", window)):
        above, below = client.get(url).text.split("Retrieved, but not cited")
        assert ("found.example" in above, "found.example" in below) == (False, True)
        assert "cited.example" in above

    [record] = json.loads(bundle_json(window))["answer_records"]
    assert [source.get("retrieved", "absent") for source in record["citations"]] == ["absent", "absent", True]
