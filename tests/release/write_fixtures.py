"""Writes `fixtures/COMMIT/` by running a release against its own simulator. Every brand in it is invented.

The fixtures are evidence of what that commit wrote, so never write them with later code to make a test pass.
For a new release, set COMMIT, add it to `released.py`, and run this file with the Python of its checkout:

    git clone . ../release && git -C ../release checkout 63dc3b4
    python -m venv ../release/.venv && ../release/.venv/bin/pip install -e ../release
    ../release/.venv/bin/python tests/release/write_fixtures.py
"""

import gzip
import json
import re
import shutil
import sqlite3
import tempfile
import tomllib
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

from harness import FIXTURES, SUFFIXES, Install, fields_of, wait_until

import simulator as package
from simulator.server import Simulator

WORLD = Path(package.__file__).parent
COMMIT = "63dc3b4"
STUDY = "winter-coffee"
OVERRIDE = "It moved its store to another platform."
# What staff do in the admin, through the release's own functions.
STAFF = f"""
from corrections import deciding, log
from corrections.models import Correction
from index.brands import editing
from index.models import Brand

cup = Brand.objects.get(slug="brindlecup")
remedy = deciding.Remedy(reason="The brand uses this name.", brand=cup, text="Brindlecup Roastery")
deciding.accept(correction=Correction.objects.get(text=remedy.text), remedy=remedy, reply="Thank you.")
moved = Brand.objects.filter(slug="morrowbean")
edit = lambda: editing.override_verdict(brand=moved.get(), verdict="not_shopify", reason="{OVERRIDE}")
log.change_brands(brands=moved, edit=edit, reason="{OVERRIDE}")
"""
REPORTS = (
    *("status", "plan", "stability coffee", f"study report {STUDY}", "sources coffee"),
    "compare tea --before 2026-01-05 --after 2026-01-12",
)
NUMBERS = (
    *("HOLD_BELOW", "CALL_ATTEMPTS", "CALL_BACKOFF", "CALL_TIMEOUT", "LEASE", "SCAN_CAP", "AUDIT_CAP"),
    *("CODING_STEPS", "CODING_CAP", "AUDIT_REQUESTS", "MONTHLY_CAP", "TRUSTED_PROXIES"),
    *("GEMINI_FREE_SEARCHES", "UNVERIFIED_LIMIT"),
)
# These are only read into settings: nothing connects to them.
VALUES = {f"SHORTLIST_{name}": "7" for name in NUMBERS} | {
    "SHORTLIST_HOME": "/srv/shortlist",
    "SHORTLIST_ENV_FILE": "other.env",
    "DATABASE_URL": "postgresql://user:made-up@db.example:5433/rankings",
    "REDIS_URL": "redis://broker.example:6380/1",
    "SHORTLIST_SMTP_URL": "smtp+starttls://user:made-up@mail.example:2525",
    "SHORTLIST_FETCH_ORIGIN": "http://pages.example",
    "SHORTLIST_ALLOWED_HOSTS": "a.example,b.example",
    "SHORTLIST_ALERT_EMAILS": "a@staff.example,b@staff.example",
    "SHORTLIST_CORRECTIONS_EMAIL": "corrections@staff.example",
    "SHORTLIST_MAIL_FROM": "index@staff.example",
    "SHORTLIST_DEBUG": "true",
    "SHORTLIST_HOLD_EXPIRED": "true",
    "SHORTLIST_AUDIT_CONTACT": "audits@staff.example",
    "SHORTLIST_ALERT_WEBHOOK": "https://hooks.example/alerts",
    "SHORTLIST_SIMULATED": "true",
    "SHORTLIST_LOG_LEVEL": "DEBUG",
    "SHORTLIST_SKIP_AFTER_SCAN": "discovery,labels",
    "DATAFORSEO_API_KEY": "login:made-up",
}


def write(name, content):
    path = FIXTURES / COMMIT / name
    path.parent.mkdir(parents=True, exist_ok=True)
    data = content if isinstance(content, bytes) else content.encode()
    path.write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)
    return path


def questions_of(slug):
    catalog = tomllib.loads((FIXTURES / "inputs" / f"{slug}.toml").read_text())
    return [question["text"] for question in catalog["questions"]]


def post(site, url, **fields):
    form = site.get(url)
    token = re.search(rb'name="csrfmiddlewaretoken" value="(\w+)"', form.body)[1].decode()
    headers = {
        "Cookie": form.headers["Set-Cookie"].partition(";")[0],
        "Content-Type": "application/x-www-form-urlencoded",
    }
    reply = site.request("POST", url, urlencode(fields | {"csrfmiddlewaretoken": token}), headers)
    assert reply.status == 302, reply.body.decode()


def fill(install, simulator):
    install.run("load", "coffee.toml", "mattresses.toml", "pet-food.toml")
    install.run("load", "brands.csv", "questions.csv", "--open")
    install.run("ingest", "answers.jsonl")
    install.run("scan", "coffee", "--yes")
    with install.serving() as site:
        post(site, "/corrections/", kind="alias", brand_name="Brindlecup", text="Brindlecup Roastery")
    install.run("shell", "-c", STAFF)
    simulator.week = 1
    install.run("scan", "coffee", "--yes")
    install.run("audit", "product.toml", "--yes")

    today = datetime.now(UTC).date()
    plan = install.folder / "study.toml"
    plan.write_text(
        'name = "Winter coffee"\nindustries = ["coffee"]\npanel = ["chatgpt"]\npublic = true\n'
        f"waves = [{today}, {today + timedelta(days=7)}]\n",
    )
    install.run("study", "freeze", plan, "--yes")
    install.run("study", "deviate", STUDY, "The roster was checked a second time.")
    with install.serving("up") as site:
        post(site, "/corrections/", kind="alias", brand_name="Brindlecup", text="Brindle Cup Co")
        post(site, "/audits/", name="Helpwren", domain="helpwren.example", category="live chat widget",
             kind="software", email="owner@helpwren.example")  # fmt: skip
        done = """SELECT EXISTS (SELECT 1 FROM index_window WHERE kind = 'study' AND status = 'published')
            AND NOT EXISTS (SELECT 1 FROM scans_batch WHERE NOT settled)
            AND NOT EXISTS (SELECT 1 FROM stability_report WHERE state != 'done')"""
        wait_until(lambda: install.sql(done) == [(1,)], "the first wave and its report")

    for question in questions_of("mattresses")[2:]:
        simulator.fail("500", provider="perplexity", question=question)
    install.run("scan", "mattresses", "--yes", status=1)

    for question in questions_of("pet-food")[2:]:
        simulator.fail("hang", question=question)
    with install.started("scan", "pet-food", "--yes"):
        stored = "SELECT count(*) FROM index_answer a JOIN index_window w ON w.id = a.window_id"
        wait_until(lambda: install.sql(f"{stored} WHERE status = 'running'") == [(6,)], "half of the answers")
    install.sql("UPDATE scans_pulse SET host = 'host'")  # the one value that tells of the machine


def routes(install, key):
    ((audit,),) = install.sql("SELECT token FROM audits_audit")
    ((request,),) = install.sql("SELECT token FROM audits_auditrequest")
    ((question,),) = install.sql(
        "SELECT min(question_id) FROM index_answer a JOIN index_window w ON w.id = a.window_id WHERE key = ?",
        key,
    )
    coffee, lists = "/industries/coffee", ("", "questions/", "answers/", "sources/")
    return [
        *("/", "/healthz", "/admin/", "/methodology/", "/corrections/", "/corrections/sent/"),
        *("/robots.txt", "/llms.txt", "/sitemap.xml", "/sitemap-1.xml", "/industries.json"),
        *("/feed.xml", "/share.png", f"{coffee}/feed.xml", f"{coffee}/{key}.png"),
        *(f"{coffee}/{window}{page}" for window in ("", "latest/", f"{key}/") for page in lists),
        *(f"{coffee}/latest{suffix}" for suffix in SUFFIXES.values()),
        f"{coffee}/{key}/questions/{question}/",
        f"{coffee}/{key}/answers/{question}/chatgpt/",
        f"{coffee}/{key}/answers/{question}/gemini/",
        f"{coffee}/{key}/?assistant=chatgpt&sort=-score&q=lark",
        f"{coffee}/{key}/answers/?brand=brindlecup&assistant=chatgpt&question={question}&page=1",
        f"{coffee}/{key}/answers/?without=brindlecup",
        *(f"{coffee}/stability/", f"{coffee}/stability.json", "/industries/tea/2026-01-05/"),
        *("/brands/brindlecup/", "/brands/brindlecup/?industry=coffee", "/brands/brindlecup/badge.svg"),
        f"/brands/brindlecup/badge.svg?industry=coffee&window={key}",
        *("/compare/?brands=brindlecup,morrowbean", "/search/?q=lark"),
        "/corrections/?brand=brindlecup&kind=alias",
        *(f"/studies/{STUDY}/", f"/studies/{STUDY}/plan.json", "/audits/", f"/audits/requests/{request}/"),
        *(f"/audits/{audit}{suffix}" for suffix in ("/", ".json", ".csv")),
        *(
            f"{coffee}/{window}{page}"
            for window in ("", f"{key}/")
            for page in ("changes/", "embed/", "sources/pages.csv")
        ),
        *(f"{coffee}/questions/{question}/", "/privacy/", f"{coffee}/?view=all", f"{coffee}/changes/?last=1"),
        *(
            f"/studies/{STUDY}/{name}"
            for name in ("answers.csv", "mentions.csv", "use-cases.csv", "datasheet.md")
        ),
        *("/brands/brindlecup/feed.xml", "/brands/brindlecup/share.png", "/brands/morrowbean/"),
        *("/weekly/", "/weekly/feed.xml", "/weekly/latest.md"),
        *("/findings/", "/data/", "/data/datapackage.json"),
    ]


def sample_settings():
    """Gives a value to every setting in the release's manual."""
    manual = (WORLD.parent / "docs" / "settings.md").read_text()
    values = {}
    for name in sorted(set(re.findall(r"`([A-Z][A-Z0-9]*_[A-Z0-9_]+)`", manual))):
        word = name.lower().replace("_", "-")
        values[name] = VALUES.get(
            name, f"https://{word}.example" if name.endswith("_URL") else f"made-up-{word}"
        )
    # These become objects, which the probe cannot compare. test_theme.py checks them.
    return {name: value for name, value in values.items() if not re.search("ANALYTICS|THEME", name)}


def write_surface(install):
    windows = install.sql(
        "SELECT slug, key FROM index_window w JOIN index_industry i ON i.id = w.industry_id"
        " WHERE status = 'published' AND kind != 'study' ORDER BY slug, key"
    )
    for slug, key in windows:
        for kind, suffix in SUFFIXES.items():
            exported = install.run("export", slug, "--window", key, "--format", kind)
            write(f"exports/{slug}/{key}{suffix}.gz", exported.decode())

    surface = Install(install.folder).describe(sample_settings())
    del surface["default_settings"]
    assert all(effect["sets"] or effect["removes"] for effect in surface["settings"].values())
    surface["windows"] = windows
    with install.serving() as site:
        linked = re.findall(
            r'href="(/(?:data|findings)/[-\w]+\.csv)"',
            (site.read("/data/") + site.read("/findings/")).decode(),
        )
        replies = {url: site.get(url) for url in [*routes(install, windows[0][1]), *linked]}
    assert not (missing := [url for url, reply in replies.items() if reply.status != 200]), missing
    surface["routes"] = {url: reply.headers.get_content_type() for url, reply in replies.items()}
    surface["route_fields"] = {
        url: fields_of(reply.body.decode())
        for url, reply in replies.items()
        if url.endswith((".json", ".csv"))
    }
    printed = install.run_together([f"{line} --format json" for line in REPORTS])
    surface["command_fields"] = {line: fields_of(text) for line, text in printed.items()}
    install.run("study", "export", STUDY, "-o", "study")
    surface["study_fields"] = fields_of((install.folder / "study" / "mentions.csv").read_text())
    write(
        "exports/mentions.jsonl", install.run("mentions", "--brands", "brands.csv", "answers.jsonl").decode()
    )
    write("exports/plan.json.gz", replies[f"/studies/{STUDY}/plan.json"].body.decode())
    surface["written_at"] = datetime.now(UTC).isoformat(timespec="seconds")
    # A line for each innermost list or object keeps the file short enough to read.
    text = json.dumps(surface, indent=1, ensure_ascii=False)
    text = re.sub(r"\[\n[^\[\]{}]{0,200}?\n *\]", lambda found: json.dumps(json.loads(found[0])), text)
    text = re.sub(r'\{\n *"values"[^{}]*\}', lambda found: json.dumps(json.loads(found[0])), text)
    write("surface.json", text + "\n")


def main():
    shutil.rmtree(FIXTURES / COMMIT, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder, Simulator() as simulator:
        shutil.copytree(FIXTURES / "inputs", folder, dirs_exist_ok=True)
        install = Install(
            Path(folder),
            **simulator.environ(),
            **simulator.service_environ(),
            SHORTLIST_SIMULATED="true",
            SHORTLIST_AUDIT_REQUESTS="1",
            SHORTLIST_CALL_ATTEMPTS="2",
            SHORTLIST_CALL_BACKOFF="0.01",
        )
        fill(install, simulator)
        write("database.backup", install.run("backup", "-"))
        with closing(sqlite3.connect(install.database)) as connection:
            write("database.sql.gz", "\n".join(connection.iterdump()))
        write_surface(install)


if __name__ == "__main__":
    main()
