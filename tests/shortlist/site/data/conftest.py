import pytest

from tests.factories import make_industry, make_window

TEXTS = ["Fernly, then Oakwell.", "Try FERNLY.", "Nobody."]


@pytest.fixture
def teas(db):
    return make_industry()


@pytest.fixture
def window(teas):
    return make_window(teas, {"chatgpt": TEXTS, "gemini": ["Secretly, fernLY.", None, "Oakwell."]})
