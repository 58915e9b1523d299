"""The command as a user meets it: a process of its own, with nothing set up beforehand."""

import json
import stat
import time

import psycopg
import pytest
from django.db import OperationalError

from shortlist import cli
from simulator.server import Simulator
from tests.data import shared
from tests.factories import advising

TEAS = """name = "Teas"
questions = [%s]
brands = [{ name = "Fernly" }, { name = "Oakwell" }]
open = true
""" % ", ".join(f'"Which tea suits need {number}?"' for number in range(30))  # noqa: UP031


def labeled_cases(tmp_path_factory):
    return shared("mentions")


def made_up_cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    (folder / "brands.csv").write_text("industry,name\nteas,Café Solvéra\nteas,Fernly\n", "utf-8")
    case = {"industry": "teas", "text": "Try Fernly or Café Solvéra.", "want": ["Fernly", "Café Solvéra"]}
    (folder / "cases.jsonl").write_text(json.dumps(case, ensure_ascii=False), "utf-8")
    return folder


@pytest.mark.parametrize("cases", [labeled_cases, made_up_cases])
def test_mentions_needs_no_database_and_writes_nothing(shell, tmp_path_factory, cases):
    folder = cases(tmp_path_factory)
    ran = shell("mentions", "--brands", folder / "brands.csv", folder / "cases.jsonl", LANG="C", LC_ALL="C")
    wanted = [json.loads(line)["want"] for line in (folder / "cases.jsonl").read_text("utf-8").splitlines()]
    assert [
        [mention["brand"] for mention in json.loads(line)["mentions"]] for line in ran.out.splitlines()
    ] == wanted
    assert list(shell.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["load", "missing.csv"], {}, "missing.csv"),
        (["export", "teas"], {}, "no industry called 'teas'"),
        (["scan", "--all", "--budget", "lots"], {}, "not an amount"),
        (["doctor"], {"SHORTLIST_MONTHLY_CAP": "fifty"}, "SHORTLIST_MONTHLY_CAP must be a number"),
        (["doctor"], {"DATABASE_URL": "mysql://me:hunter2@db/x"}, "DATABASE_URL must be"),
        (["stores"], {"DATABASE_URL": "postgresql://me:hunter2@127.0.0.1:1/x"}, "database cannot be used"),
        (["stores"], {"SHORTLIST_HOME": "/dev/null/home"}, "Set SHORTLIST_HOME"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(db, shell, arguments, env, message):
    ran = shell.with_tables()(*arguments, **env)
    assert (ran.code != 0, ran.out) == (True, "")
    assert message in ran.err
    assert "Traceback" not in ran.err
    assert "hunter2" not in ran.err


def test_a_deadlock_is_not_blamed_on_the_settings(monkeypatch):
    def deadlock(arguments):
        raise OperationalError("deadlock detected") from psycopg.errors.DeadlockDetected()

    monkeypatch.setattr(cli, "_run", deadlock)
    with pytest.raises(SystemExit, match="Run the command again") as stop:
        cli.main()
    assert "DATABASE_URL" not in stop.value.code


def test_the_defaults_are_safe(shell):
    code = "from django.conf import settings as s; print(s.DEBUG, s.SECRET_KEY, User.objects.count())"
    shell("stores")  # on a new database, so that it shows what migrations leave there
    debug, key, users = shell("shell", "-c", code).out.splitlines()[-1].split()
    stored = shell.folder / "home" / "secret-key"
    assert (debug, users, key, len(key) > 50) == ("False", "0", stored.read_text(), True)
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600


def test_the_demo_takes_no_setting_from_outside(shell):
    (shell.folder / ".env").write_text(
        "DATABASE_URL=postgresql://outsider@127.0.0.1:1/x\nGEMINI_API_KEY=outsider\n"
        "SHORTLIST_SMTP_URL=smtp://outsider@127.0.0.1:1\nSHORTLIST_SECRET_KEY=outsider\n"
    )
    local = "127.0.0.1:1/outsider"
    ran = shell(
        *("diffsettings", "--demo"),
        REDIS_URL=f"redis://{local}",
        OPENAI_API_KEY="outsider",
        OPENAI_COMPATIBLE_BASE_URL=f"http://{local}",
        SHORTLIST_FETCH_ORIGIN=f"http://{local}",
        SHORTLIST_SITE_URL=f"http://{local}",
        SHORTLIST_ALERT_EMAILS="outsider@staff.example",
        CONTEXT7_API_KEY="outsider",
    )
    assert str(shell.folder / "home" / "demo" / "shortlist.sqlite3") in ran.out
    assert "outsider" not in ran.out


@pytest.mark.slow
def test_a_killed_scan_resumes_without_asking_for_what_is_stored(shell):
    (shell.folder / "teas.toml").write_text(TEAS)
    with Simulator(latency=0.3) as simulator:
        simulator.answer = advising("Try Fernly.")
        settings = simulator.environ() | {
            "SHORTLIST_LEASE": "2",
            "SHORTLIST_SKIP_AFTER_SCAN": "discovery labels",
        }
        # As Windows PowerShell saves it.
        lines = "".join(f'{name} = "{value}"\r\n' for name, value in settings.items())
        (shell.folder / ".env").write_text(lines, encoding="utf-16")
        shell("load", "teas.toml")
        scan = shell.start("scan", "teas", "--yes")
        while len(simulator.calls) < 55:
            assert scan.poll() is None, scan.stderr.read()
            time.sleep(0.01)
        scan.kill()
        scan.wait()
        assert shell("export", "teas").code == 1
        resumed = shell("scan", "teas", "--yes")
    assert "resumes" in resumed.err
    assert json.loads(shell("export", "teas").out)["answers"] == 90
    assert len(simulator.calls) <= 90 + 3 * 8  # only calls in flight are paid for twice


def test_migrate_makes_a_home_that_does_not_exist_yet(shell):
    ran = shell("migrate", "contenttypes", "--plan")
    assert ran.code == 0, ran.err
