import pytest

from tests.shortlist.site.pages import Html, make_teas


@pytest.fixture
def read(client, db):
    def get(address, status=200):
        response = client.get(address)
        assert response.status_code == status, address
        return Html(response.content.decode())

    return get


@pytest.fixture
def latest(db):
    return make_teas()


@pytest.fixture
def question_ids(latest):
    return [question.pk for question in latest.question_set.questions()]
