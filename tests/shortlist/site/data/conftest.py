import pytest

from tests.factories import make_industry, make_window
from tests.shared_rows import built_once

TEXTS = ["Fernly, then Oakwell.", "Try FERNLY.", "Nobody."]


@built_once
def teas():
    return make_industry()


@pytest.fixture
def window(teas):
    return make_window(teas, {"chatgpt": TEXTS, "gemini": ["Secretly, fernLY.", None, "Oakwell."]})
