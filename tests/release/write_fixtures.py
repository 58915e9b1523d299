"""Writes `fixtures/` by running a release against its own simulator. Every brand in them is invented.

The fixtures are evidence of what commit 7adb650 wrote, so never write them with later code to make a test
pass. To add to them, install a checkout of that commit and run this file with its Python:

    git clone . ../release && git -C ../release checkout 7adb650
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
QUESTIONS = 4
STUDY = "winter-coffee"
BRANDS = """industry,name,domain,aliases,except
Tea,Fernly,fernly.example,Fernly Teas|Fernly Kitchen,Fernly Road
Tea,Mossbrew & Daughter,https://www.mossbrew.example/shop,Mossbrew,
Tea,Quillsteep,,,
"""
TEA_QUESTIONS = """industry,question,form
Tea,Which green tea is best for a beginner?,need
Tea,Who sells the best loose chai?,brand
"""
TEA_ANSWERS = [
    (0, "chatgpt", 5, "Try **Fernly Teas**, then [Mossbrew](https://mossbrew.example/green)."),
    (1, "chatgpt", 5, "The shop on Fernly Road sells Quillsteep."),
    (0, "chatgpt", 12, "1. Quillsteep\n2. Mossbrew & Daughter\n3. Fernly"),
    (1, "chatgpt", 12, "Mossbrew is the one to get, café or not."),
]
NUMBERS = (
    *("HOLD_BELOW", "CALL_ATTEMPTS", "CALL_BACKOFF", "CALL_TIMEOUT", "LEASE", "SCAN_CAP", "AUDIT_CAP"),
    *("CODING_STEPS", "CODING_CAP", "AUDIT_REQUESTS", "MONTHLY_CAP", "TRUSTED_PROXIES"),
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
    "SHORTLIST_SIMULATED": "true",
    "SHORTLIST_LOG_LEVEL": "DEBUG",
    "SHORTLIST_SKIP_AFTER_SCAN": "discovery,labels",
    "DATAFORSEO_API_KEY": "login:made-up",
}


def write(name, content):
    path = FIXTURES / name
    path.parent.mkdir(parents=True, exist_ok=True)
    data = content.encode()
    path.write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)
    return path


def write_inputs():
    """Writes the files that an operator would supply. Returns each simulated industry's questions."""
    questions = {}
    for slug in ("coffee", "mattresses", "pet-food"):
        lines = (WORLD / "catalogue" / f"{slug}.toml").read_text().splitlines(keepends=True)
        surplus = [line for line in lines if "{ form =" in line][QUESTIONS:]
        text = "".join(line for line in lines if line not in surplus)
        write(f"inputs/{slug}.toml", text)
        questions[slug] = [question["text"] for question in tomllib.loads(text)["questions"]]
    write("inputs/brands.csv", BRANDS)
    write("inputs/questions.csv", TEA_QUESTIONS)
    write("inputs/product.toml", (WORLD / "product.toml").read_text())
    write("inputs/other.env", "SHORTLIST_SITE_NAME=From another file\n")
    asked = [line.split(",")[1] for line in TEA_QUESTIONS.splitlines()[1:]]
    answers = [
        {"industry": "tea", "question": asked[number], "assistant": assistant, "text": text}
        | {"asked_at": f"2026-01-{day:02}T09:00:00Z", "citations": ["https://teanotes.example/best"]}
        for number, assistant, day, text in TEA_ANSWERS
    ]
    write("inputs/answers.jsonl", "".join(json.dumps(answer) + "\n" for answer in answers))
    return questions


def post(site, url, **fields):
    form = site.get(url)
    token = re.search(rb'name="csrfmiddlewaretoken" value="(\w+)"', form.body)[1].decode()
    headers = {
        "Cookie": form.headers["Set-Cookie"].partition(";")[0],
        "Content-Type": "application/x-www-form-urlencoded",
    }
    reply = site.request("POST", url, urlencode(fields | {"csrfmiddlewaretoken": token}), headers)
    assert reply.status == 302, reply.body.decode()


def fill(install, simulator, questions):
    install.run("load", "coffee.toml", "mattresses.toml", "pet-food.toml")
    install.run("load", "brands.csv", "questions.csv", "--open")
    install.run("ingest", "answers.jsonl")
    for simulator.week in (0, 1):
        install.run("scan", "coffee", "--yes")
    install.run("audit", "product.toml", "--yes")

    today = datetime.now(UTC).date()
    plan = write(
        "inputs/study.toml",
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

    for question in questions["mattresses"][2:]:
        simulator.fail("500", provider="perplexity", question=question)
    install.run("scan", "mattresses", "--yes", status=1)

    for question in questions["pet-food"][2:]:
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
    return values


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
        replies = {url: site.get(url) for url in routes(install, windows[0][1])}
    assert not [url for url, reply in replies.items() if reply.status != 200], replies.keys()
    surface["routes"] = {url: reply.headers.get_content_type() for url, reply in replies.items()}
    surface["route_fields"] = {
        url: fields_of(reply.body.decode())
        for url, reply in replies.items()
        if url.endswith((".json", ".csv"))
    }
    printed = install.run_together(
        ["status --format json", "stability coffee --format json", f"study report {STUDY} --format json"]
    )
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
    shutil.rmtree(FIXTURES, ignore_errors=True)
    questions = write_inputs()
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
        fill(install, simulator, questions)
        with closing(sqlite3.connect(install.database)) as connection:
            write("database.sql.gz", "\n".join(connection.iterdump()))
        write_surface(install)


if __name__ == "__main__":
    main()
