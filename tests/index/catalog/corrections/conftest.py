import pytest

from tests.factories import make_industry, make_window
from tests.shared_rows import built_once


@built_once
def teas():
    industry = make_industry()
    make_window(industry, {"chatgpt": ["Try Frondly.", "Fernly Road is steep.", "Oakwell"]})
    return industry


@pytest.fixture
def report(client, teas):
    def send(**fields):
        sent = {"kind": "alias", "brand_name": "fernly", "text": "Frondly", "email": "sam@sender.example"}
        return client.post("/corrections/", sent | fields)

    return send
