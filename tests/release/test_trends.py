"""History that the release published can be compared at once, and counts toward the next windows' trends."""

import json

from tests.release.harness import FIXTURES


def test_the_releases_windows_are_compared_and_feed_a_trend(release, tmp_path):
    install = release.with_database(tmp_path)
    earlier = (FIXTURES / "inputs" / "answers.jsonl").read_text("utf-8")
    later = earlier.replace("2026-01-05", "2026-01-19").replace("2026-01-12", "2026-01-26")
    (tmp_path / "later.jsonl").write_text(later, "utf-8")
    commands = [
        "export tea --window 2026-01-12 --format bundle -o before.json",
        "compare tea --before 2026-01-05 --after 2026-01-12 --format json",
        "ingest later.jsonl",
        "export tea --format bundle -o new.json",
        "verify new.json",
        "export tea --window 2026-01-12 --format bundle -o after.json",
    ]
    printed = install.run_together(commands)

    compared = {
        row["brand"]: (row["before"], row["after"]) for row in json.loads(printed[commands[1]])["brands"]
    }
    assert compared["Fernly"] == (50.0, 50.0)
    assert "Verified tea/2026-01-26" in printed["verify new.json"]
    trends = [row["trend"] for row in json.loads((tmp_path / "new.json").read_bytes())["ranking"]]
    assert trends
    assert all(trend["windows"] == 2 and trend["before"] == trend["after"] for trend in trends)
    assert (tmp_path / "after.json").read_bytes() == (tmp_path / "before.json").read_bytes()
