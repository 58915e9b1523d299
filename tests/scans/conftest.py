import pytest

from tests.factories import advising, make_industry
from tests.scans.unattended import World


@pytest.fixture
def teas(simulator):
    """Makes an industry with stores, whose assistants name Fernly in every answer."""
    simulator.stores |= {
        "fernly.example": ("theme", "Fernly"),
        "oakwell.example": ("woocommerce", "Oakwell"),
        "mossgrove.example": ("hydrogen", "Mossgrove"),
    }
    simulator.answer = advising("Try Oakwell, or **Fernly**.")
    return lambda questions=5, slug="teas": make_industry(slug, questions=questions)


@pytest.fixture
def world(db, time_machine, monkeypatch, settings):
    """Simulated vendors and a moved clock, for the schedule to run against."""
    return World(time_machine, monkeypatch, settings)
