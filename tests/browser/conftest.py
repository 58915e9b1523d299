"""Real Chromium against the live test server."""

import asyncio
import os
import shutil
from contextlib import ExitStack

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

expect.set_options(
    timeout=30_000
)  # as long as an action waits; the usual 5 seconds is short on a busy machine

# No name but localhost resolves, so neither a page nor Chromium itself can reach another host.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
]
# Chromium reads only the last --disable-features, so these repeat the ones that Playwright switches off.
PLAYWRIGHTS_FEATURES = (
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning"
)
# Each window would otherwise load its address bar's pop-ups and a spare renderer, which no test sees.
UNSEEN_FEATURES = (
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    "WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIOmniboxPopup"
)
LEAN = [
    f"--disable-features={PLAYWRIGHTS_FEATURES},{UNSEEN_FEATURES}",
    "--disable-gpu",
    "--disable-software-rasterizer",
]
AXE_RUN = "axe.run({resultTypes: ['violations'], preload: false}).then(found => found.violations)"


@pytest.fixture(scope="session")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    return path


@pytest.fixture(scope="session")
def browser(chromium):
    """One browser for all tests, with the event loop that Playwright runs it on.

    Playwright leaves its loop marked as running, which Django's ORM and `asyncio.run` both refuse. So the mark
    is set only while a test has a page open.
    """
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET + LEAN)
        loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        yield launched, loop
        asyncio._set_running_loop(loop)
        launched.close()


@pytest.fixture
def open_page(browser, live_server, transactional_db):
    """Opens a page; options are those of Playwright's `new_context`.

    Make the data first: while Playwright's event loop runs, Django refuses queries from this thread.
    The test fails on a script error, a breach of the content security policy, or a request to another host,
    unless the message holds one of `expected_errors`.
    """
    (launched, loop), errors, expected = browser, [], []

    def on_console(message):
        # A page that is meant to be a 404 logs its own status.
        is_own_status = "status of 4" in message.text and message.location["url"] == message.page.url
        if message.type == "error" and not is_own_status:
            errors.append(f"{message.text} at {message.location['url']}")

    def on_request(request):
        if not request.url.startswith(live_server.url):
            errors.append(f"a request for {request.url}")

    def opened(expected_errors=(), **options):
        expected.extend(expected_errors)
        asyncio._set_running_loop(loop)
        context = stack.enter_context(launched.new_context(base_url=live_server.url, **options))
        page = context.new_page()
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: (errors.append("a dialog opened"), dialog.dismiss()))
        return page

    with ExitStack() as stack:
        stack.callback(asyncio._set_running_loop, None)
        yield opened
    assert [error for error in errors if not any(part in error for part in expected)] == []


@pytest.fixture
def violations():
    """What axe finds on a page, as a line each."""
    script = Axe().axe_script

    def found(page):
        if not page.evaluate("'axe' in window"):  # loading it takes as long as running it
            page.evaluate(script)
        return [
            f"{page.url}: {violation['id']} at {node['html'][:120]}"
            for violation in page.evaluate(AXE_RUN)
            for node in violation["nodes"]
        ]

    return found
