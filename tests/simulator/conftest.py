import pytest

from simulator.server import Simulator


@pytest.fixture
def server():
    """A running simulator, with no database behind it."""
    with Simulator() as running:
        yield running
