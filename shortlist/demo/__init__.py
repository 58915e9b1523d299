"""The demo: settings that point at the simulator."""

import os
from typing import TYPE_CHECKING

from shortlist import environment

if TYPE_CHECKING:
    from simulator.server import Simulator

# Whatever could lead the demo to a real database, broker, vendor or mailbox.
OUTSIDE = (
    *("SHORTLIST_", "DATABASE_URL", "REDIS_URL", "CELERY_"),
    *("OPENAI_", "PERPLEXITY_", "GEMINI_", "GOOGLE_", "ANTHROPIC_", "DATAFORSEO_"),
    *("CONTEXT7_", "V0_", "NPM_CONFIG_"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"),
)
_simulator: "Simulator | None" = None


def enter() -> None:
    from simulator.server import Simulator

    global _simulator
    environment.read_env_file()
    home = environment.home() / "demo"
    for name in [name for name in os.environ if name.upper().startswith(OUTSIDE)]:
        del os.environ[name]
    _simulator = Simulator().start()
    os.environ.update(
        _simulator.environ() | _simulator.service_environ(),
        ANTHROPIC_API_KEY=_simulator.key("anthropic"),  # for audits; scans leave Claude out
        ANTHROPIC_BASE_URL=f"{_simulator.origin}/anthropic",
        SHORTLIST_HOME=str(home),
        SHORTLIST_ENV_FILE="",
        SHORTLIST_SIMULATED="true",
        SHORTLIST_CALL_ATTEMPTS="2",
        SHORTLIST_CALL_BACKOFF="0.05",
        SHORTLIST_MONTHLY_CAP="1000",
        SHORTLIST_AUDIT_CONTACT="audits@agency.example",
    )


def product_file() -> str | None:
    """The demo's own product, or None outside the demo."""
    if _simulator is None:
        return None
    from shortlist.demo.audit import PRODUCT_FILE

    return str(PRODUCT_FILE)


def begin() -> None:
    """In the demo, load the catalog and put up a notice that the rest is to come."""
    if _simulator is not None:
        from shortlist.demo import history  # needs Django to be set up

        history.begin()


def fill() -> None:
    """In the demo, make whatever of its history is missing."""
    if _simulator is not None:
        from shortlist.demo.audit import ensure_audits
        from shortlist.demo.history import ensure_history

        ensure_history(_simulator)
        ensure_audits()
