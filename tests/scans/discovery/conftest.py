import json

import pytest

from scans.windows import stored_citations
from tests.factories import make_industry, make_window
from tests.shared_rows import built_once


def named(name, kind="brand", domain="", parent=""):
    return {"name": name, "kind": kind, "domain": domain, "parent": parent}


@built_once
def tea_catalog():
    return make_industry(questions=2)


@pytest.fixture
def teas(simulator, tea_catalog):
    simulator.stores |= {
        "fernly.example": ("theme", "Fernly"),
        "oakwell.example": ("woocommerce", "Oakwell"),
        "mossgrove.example": ("hydrogen", "Mossgrove"),
        "pipwick.example": ("theme", "Pipwick"),
        "bigshop.example": ("theme", "BigShop"),
    }
    return tea_catalog


@pytest.fixture
def model_says(simulator):
    def says(*names):
        simulator.structured = lambda title, prompt: json.dumps({"names": names})

    return says


@pytest.fixture
def discover(teas, command, model_says):
    """Publishes a window of these answers, and has a model that returns these names read it."""

    def run(texts, *names):
        texts = [texts] if isinstance(texts, str) else texts
        window = make_window(teas, {"chatgpt": texts}, citations=stored_citations([], texts[0]))
        model_says(*names)
        ran = command("discover", "teas", "--yes")
        assert ran.code == 0, ran.err
        return window

    return run
