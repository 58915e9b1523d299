import pytest

from index.models import Window
from tests.shared_rows import built_once
from tests.shortlist.site.pages import Html, make_teas


@pytest.fixture
def read(client, db):
    def get(address, status=200):
        response = client.get(address)
        assert response.status_code == status, address
        return Html(response.text)

    return get


@built_once
def latest():
    return Window.objects.get(pk=make_teas().pk)


@pytest.fixture
def question_ids(latest):
    return [question.pk for question in latest.question_set.questions()]
