import pytest

from tests.factories import make_industry


@pytest.fixture
def teas(simulator):
    """Makes an industry with stores, whose assistants name Fernly in every answer."""
    simulator.stores |= {
        "fernly.example": ("theme", "Fernly"),
        "oakwell.example": ("woocommerce", "Oakwell"),
        "mossgrove.example": ("hydrogen", "Mossgrove"),
    }
    simulator.answer = lambda provider, question: "Try Oakwell, or **Fernly**."
    return lambda questions=5, slug="teas": make_industry(slug, questions=questions)
