import pytest

from simulator.server import Simulator


@pytest.fixture
def server(gemini_models_built_once):
    """A running simulator, with no database behind it."""
    with Simulator() as running:
        yield running
