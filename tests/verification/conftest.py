import pytest

from tests.verification.sites import serving
from verification.shopify import check_store


@pytest.fixture
def sites():
    with serving() as server:
        yield server


@pytest.fixture
def check(sites):
    """Checks fernly.example, served with this homepage and feed."""

    def check(home, feed=None, *, name="Fernly", **options):
        sites.pages |= {"fernly.example/": home, "fernly.example/products.json": feed}
        return check_store("fernly.example", sites.fetcher(**options), name=name)

    return check
