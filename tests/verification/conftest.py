import pytest

from tests.verification.sites import serving


@pytest.fixture
def sites():
    with serving() as server:
        yield server
