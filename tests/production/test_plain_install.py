"""The wheel, installed with its runtime dependencies only. `make test-servers` makes that environment."""

import json
import re
import subprocess
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from simulator import world
from simulator.server import Simulator
from simulator.wire.base import Response
from tests.data import shared
from tests.factories import free_port
from tests.production.conftest import COFFEE
from tests.production.installation import PYTHON, Installation, succeeds
from tests.production.servers import Postgres, Redis, serves, wait_for

pytestmark = pytest.mark.servers
RECORDINGS = {
    "openai": "openai/web_search_sources.json",
    "perplexity": "perplexity/agent_preset_search.json",
    "gemini": "gemini/interactions_search.json",
}
# The recordings are not about shopping. Only Perplexity's names TypeScript.
LANGUAGES = """name = "Languages"
open = true
questions = ["Which language is best for a web app?", "Which language is best for a script?"]
brands = [{ name = "TypeScript" }, { name = "Fernly" }]
"""


class RecordedVendors(Simulator):
    """Gives every question a reply that the real vendor once sent."""

    def _reply(self, vendor, ask, call):
        if call.schema is not None:
            return super()._reply(vendor, ask, call)
        return Response.of(200, json.loads(shared(f"wire/{RECORDINGS[vendor.provider]}").read_bytes()))


def test_the_environment_has_no_test_tools():
    code = "import importlib.util as u, shortlist; print(u.find_spec('pytest'), shortlist.__file__)"
    pytest_spec, path = subprocess.check_output([PYTHON, "-P", "-c", code], text=True).split(maxsplit=1)
    assert (pytest_spec, "site-packages" in path) == ("None", True)


def test_an_admin_row_has_each_button_once(tmp_path):
    code = (
        "from django.template.loader import render_to_string; from index.models import Brand;"
        " row = {'opts': Brand._meta, 'original': Brand(pk=1), 'row_actions': [('merge', 'Merge')]};"
        " print(render_to_string('admin/change_form_object_tools.html', row))"
    )
    with Simulator() as simulator, Installation(tmp_path, simulator) as site:
        assert site.run("shell", "-c", code).count("<button") == 1


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """`serve`, `worker` and `beat` on PostgreSQL and Redis."""
    with Postgres() as postgres, Redis("--save", "") as redis, RecordedVendors() as vendors:
        settings = {"DATABASE_URL": postgres.url(), "REDIS_URL": redis.url(), "SHORTLIST_SKIP_AFTER_SCAN": ""}
        with Installation(tmp_path_factory.mktemp("stack"), vendors, **settings) as site:
            site.run("migrate", "--no-input")
            port = free_port()
            services = [site.start("serve", "--port", port), site.start("beat"), *site.start_workers(1)]
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30) as site.web:
                wait_for(lambda: serves(site.web, "/healthz"), "the site")
                yield site
            for service in services:
                assert service.poll() is None and "Traceback" not in service.output(), service.output()
            assert "deadlock" not in postgres.log.read_text()


def test_the_schedule_scans_recorded_replies_and_publishes(stack):
    (stack.folder / "languages.toml").write_text(LANGUAGES)
    stack.run("load", "languages.toml")
    stack.query("UPDATE index_industry SET scheduled = true WHERE slug = 'languages'")
    wait_for(lambda: serves(stack.web, "/industries/languages/latest.json"), "the scheduled scan")

    window = stack.web.get("/industries/languages/latest.json").json()
    assert (window["kind"], window["answers"], window["errors"]) == ("scan", 6, 0)
    assert [(row["brand"], row["score"]) for row in window["ranking"]] == [
        ("TypeScript", 33.3),
        ("Fernly", 0),
    ]
    assert "TypeScript" in stack.web.get("/industries/languages/").text
    wait_for(lambda: serves(stack.web, "/industries/languages/stability.json"), "the stability report")
    stack.run("status", "--check", "worker")
    stack.run("status", "--check", "schedule")


def test_the_528_real_answers_are_ingested_and_shown(stack):
    folder = shared("answers")
    stack.run("load", "--open", folder / "questions.csv", folder / "brands.csv")
    assert "Published 66 windows" in stack.run("ingest", folder / "answers.jsonl")
    assert stack.value("SELECT sum(answer_count) FROM index_window WHERE kind = 'import'") == 528
    industries = stack.query(
        "SELECT DISTINCT slug FROM index_industry i JOIN index_window w ON i.id = industry_id WHERE kind = 'import'"
    )
    assert len(industries) == 22
    for (slug,) in industries:
        leader = stack.web.get(f"/industries/{slug}/latest.json").json()["ranking"][0]
        assert f"/brands/{leader['slug']}/" in stack.web.get(f"/industries/{slug}/").text
        assert serves(stack.web, f"/brands/{leader['slug']}/")


def test_with_redis_but_no_worker_a_command_does_its_own_work(tmp_path):
    industry = world.industries()[0]
    text = " or ".join(brand.name for brand in industry.brands)
    answer = {
        "industry": "coffee",
        "question": next(iter(industry.questions)),
        "assistant": "recorded",
        "text": text,
    }
    (tmp_path / "answers.jsonl").write_text(json.dumps(answer))
    with (
        Redis("--save", "") as redis,
        Simulator() as simulator,
        Installation(tmp_path, simulator, REDIS_URL=redis.url()) as site,
    ):
        site.run("load", COFFEE)
        said = site.run("ingest", "answers.jsonl")
        assert "No worker is running" in said and "Published 1 window" in said
        assert site.value("SELECT count(*) FROM index_feed WHERE read_at IS NOT NULL") > 0


def test_every_command_runs(tmp_path):
    """Each one does real work, since a missing package shows only when the code that imports it runs."""
    today = datetime.now(UTC).date()
    plan = f'name = "Trial"\nindustries = ["coffee"]\npanel = ["chatgpt"]\nwaves = [{today}, {today + timedelta(7)}]'
    (tmp_path / "study.toml").write_text(plan)
    question = next(iter(world.industries()[0].questions))
    answer = {"industry": "coffee", "question": question, "assistant": "recorded", "text": "Try Fernly."}
    (tmp_path / "answers.jsonl").write_text(json.dumps(answer))
    (tmp_path / "client.toml").write_text(
        'name = "Own"\nprivate = true\nclient = "Fernly"\nbrands = [{name = "Fernly"}]'
    )
    lines = [
        ("load", COFFEE),
        ("doctor",),
        ("doctor", "--live", "--yes", "--save", "replies.json"),
        ("plan", "--budget", "20"),
        ("stores",),
        ("scan", "coffee", "--yes"),
        ("scan", "coffee", "--yes"),
        ("discover", "coffee", "--yes"),
        ("label", "coffee", "--yes"),
        ("stability", "coffee"),
        ("sources", "coffee"),
        ("products", "coffee", "--refresh"),
        ("export", "coffee", "--format", "bundle", "-o", "bundle.json"),
        ("verify", "bundle.json"),
        ("mentions", "--brands", COFFEE, "answers.jsonl"),
        ("ingest", "answers.jsonl"),
        ("compare", "coffee", "--before", f"{today}-1", "--after", f"{today}-2"),
        ("study", "freeze", "study.toml", "--yes"),
        ("sitecheck", "parlochat.example"),
        ("audit", world.HERE / "product.toml", "--yes"),
        ("withdraw", "coffee", "--window", f"{today}-3", "--reason", "A trial import.", "--yes"),
        ("purge", "gemini", "--yes"),
        ("load", "client.toml"),
        ("share", "own"),
        ("clients", "export", "own"),
        ("status",),
        ("backup", "site.backup"),
    ]
    with Simulator() as simulator:
        settings = simulator.service_environ() | {"SHORTLIST_AUDIT_REQUESTS": "1"}
        with Installation(tmp_path, simulator, **settings) as site:
            for line in lines:
                assert "Traceback" not in site.run(*line), line
            assert "Key id" in site.run("botkey", SHORTLIST_SITE_URL="https://shortlist.example")
            moved = {"SHORTLIST_HOME": str(tmp_path / "moved")}
            site.run("restore", "site.backup", **moved)
            port = free_port()
            up = site.start("up", "--host", "localhost", PORT=str(port), **moved)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30) as web:
                wait_for(lambda: serves(web, "/industries/coffee/"), "the site")
                for path in ("/industries/coffee/latest.png", "/feed.xml", "/sitemap.xml", "/admin/login/"):
                    assert serves(web, path), path
            up.terminate()
            succeeds(up)
            offered = set(re.findall(r"(?m)^  (\w+) ", site.run("--help")))
    assert offered == {line[0] for line in lines} | {"botkey", "restore", "up", "serve", "worker", "beat"}
