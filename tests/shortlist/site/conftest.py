from contextlib import ExitStack
from importlib import import_module

import pytest
from django.apps import apps
from django.db import transaction

from index.models import Window
from tests.shortlist.site.pages import Html, make_teas


@pytest.fixture
def read(client, db):
    def get(address, status=200):
        response = client.get(address)
        assert response.status_code == status, address
        return Html(response.content.decode())

    return get


class SharedTeas:
    """The tea site, built once in an outer transaction. Each test's changes roll back inside it."""

    def __init__(self, blocker):
        self.blocker, self.transaction, self.latest_id = blocker, ExitStack(), None

    def build(self):
        if self.latest_id is None:
            with self.blocker.unblock():
                self.transaction.enter_context(transaction.atomic())
                self.transaction.callback(transaction.set_rollback, True)
                # An earlier test may have flushed the rows that migrations add.
                import_module("index.migrations.0002_assistants").add_assistants(apps, None)
                import_module("index.migrations.0004_small_model").add_small_models(apps, None)
                self.latest_id = make_teas().pk

    def discard(self):
        with self.blocker.unblock():
            self.transaction.close()
        self.latest_id = None


@pytest.fixture(scope="module")
def shared_teas(django_db_blocker):
    shared = SharedTeas(django_db_blocker)
    yield shared
    shared.discard()


# Outside a class, this scope means once per test, but before `db` opens the test's transaction.
@pytest.fixture(scope="class", autouse=True)
def _teas_only_where_requested(request, shared_teas):
    if "latest" in getattr(request.node, "fixturenames", ()):
        request.getfixturevalue("django_db_setup")
        shared_teas.build()
    else:
        shared_teas.discard()


@pytest.fixture
def latest(db, shared_teas):
    return Window.objects.get(pk=shared_teas.latest_id)


@pytest.fixture
def question_ids(latest):
    return [question.pk for question in latest.question_set.questions()]
