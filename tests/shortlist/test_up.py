"""`up` from a built wheel, outside the checkout."""

import re
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import httpx
import pytest

from index.files.catalog import read_catalog, starter_files
from simulator import world
from simulator.server import Simulator
from tests.factories import advising, free_port
from tests.production import servers

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        archive.extractall(folder / "site")
    return str(folder / "site")


def wait_for(server, site, path):
    for _ in range(720):
        assert server.poll() is None, server.stderr.read()
        try:
            if (response := site.get(path)).is_success:
                return response
        except httpx.TransportError:
            pass
        time.sleep(0.25)
    pytest.fail(f"{path} never came up")


@pytest.fixture
def up(shell, wheel):
    port = free_port()
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30) as site:
        yield lambda *flags, **env: (shell.start("up", "--port", port, *flags, PYTHONPATH=wheel, **env), site)


@pytest.mark.slow
def test_with_no_key_it_runs_the_demo(up, shell):
    # None of these may reach the demo.
    server, site = up(
        "--no-color", REDIS_URL="redis://127.0.0.1:1/0", OPENAI_BASE_URL="http://127.0.0.1:1/v1"
    )
    assert "The demo is still being made" in wait_for(server, site, "/").text
    assert any("To go live" in line for line in server.stderr)
    assert any("The demo is complete" in line for line in server.stderr)
    home = site.get("/").text
    assert "still being made" not in home
    for address in [*re.findall(r'(?:href|src)="(/static/[^"]+)"', home), "/static/admin/css/base.css"]:
        assert site.get(address).status_code == 200

    windows = [site.get(f"/industries/{industry.slug}/latest.json").json() for industry in world.industries()]
    assert len(windows) >= 4
    moved = [
        (window["industry"], row["brand"])
        for window in windows
        for row in window["ranking"]
        if row["change"] in ("up", "down")
    ]
    assert moved == [world.MOVER]
    industry, name = world.CLIMBER
    ranking = next(window["ranking"] for window in windows if window["industry"] == industry)
    assert next(row["trend"]["change"] for row in ranking if row["brand"] == name) == "up"
    assert name in home.partition("Real movers")[2]
    assert sum(window["errors"] for window in windows) > 0
    assert all(window["simulated"] and window["not_on_shopify"] for window in windows)
    window, keys = windows[0], []
    while window["previous"]:
        keys.append(window["previous"])
        window = site.get(f"/industries/{window['industry']}/{window['previous']}.json").json()
    assert len({key[:10] for key in keys}) == 5
    assert site.get("/weekly/feed.xml").text.count("<entry>") >= 4
    for each in world.industries():
        report = site.get(f"/industries/{each.slug}/stability.json").json()
        assert (len(report["windows"]), report["labelled"]) == (6, report["answers"])
    for path in (
        "/",
        "/methodology/",
        "/industries/coffee/",
        "/industries/coffee/latest.csv",
        "/admin/login/",
    ):
        assert "simulated" in site.get(path).text.lower()

    server.terminate()
    server.communicate(timeout=30)
    assert not (shell.folder / "home" / "shortlist.sqlite3").exists()
    assert shell("export", "coffee").code == 1  # the demo keeps to its own folder
    assert shell("export", "coffee", "--demo").code == 0


def test_killing_the_demo_while_it_is_made_leaves_no_process(shell):
    making = shell.start("up", "--port", free_port())
    assert any("week 2 of 6" in line for line in making.stderr)
    making.kill()
    making.communicate(timeout=20)  # it ends only when every child has closed the pipes too


def test_with_a_key_one_command_gives_a_ranking(up):
    with Simulator() as simulator:
        brands = read_catalog(starter_files()).brands
        for brand in brands:
            simulator.stores[brand.domain] = ("theme", brand.name)
        simulator.answer = advising(f"Try {brands[0].name}.")
        server, site = up("--yes", **simulator.environ())
        servers.wait_for(lambda: simulator.calls, "the first call", 180)
        assert wait_for(server, site, "/healthz").json()["schedule"] == "ok"  # before the first scan ends
        window = wait_for(server, site, "/industries/activewear/latest.json").json()
        assert (window["answers"], window["kind"]) == (90, "scan")
        assert any("/industries/activewear/" in line for line in server.stdout)
        assert site.get("/industries/coffee/latest.json").status_code == 404


def test_with_a_key_and_nobody_to_ask_nothing_is_spent(db, shell, up):
    shell.with_tables()
    with Simulator() as simulator:
        server, site = up(**simulator.environ())
        wait_for(server, site, "/")
        # If the wheel's templates could be found twice, every addition to the admin would be repeated.
        styles = re.findall(r'href="(/static/admin-extra/[^"]+)"', site.get("/admin/login/").text)
        assert len(styles) == len(set(styles)) > 0
        assert all(site.get(style).is_success for style in styles)
        server.terminate()
        assert "No industry is on the schedule" in server.communicate(timeout=30)[1]
        assert simulator.calls == []


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [(["--help"], 0, "--demo"), (["--prot", "80"], 2, "--prot"), (["--port", "http"], 2, "[--demo]")],
)
def test_with_no_key_help_and_wrong_flags_start_no_demo(shell, flags, code, message):
    ran = shell("up", *flags)
    assert (ran.code, message in ran.out + ran.err, "this is the demo" in ran.err) == (code, True, False)


def test_a_port_in_use_is_one_message(shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = shell("up", "--port", taken.getsockname()[1])
    assert (ran.code, "Choose another with --port" in ran.err) == (1, True)


def test_port_comes_from_the_environment_unless_the_flag_is_given(command, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setenv("PORT", str(port))
        assert f"Cannot listen on localhost:{port}" in command("up", "--host", "localhost").err
        monkeypatch.setenv("PORT", "http")
        assert "PORT: 'http' is not a port" in command("up").err
        assert f"Cannot listen on 127.0.0.1:{port}" in command("up", "--port", port).err
