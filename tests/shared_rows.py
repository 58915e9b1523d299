"""Fixtures whose rows are built once for the tests of a file that follow one another."""

from contextlib import ExitStack
from copy import deepcopy

import pytest
from django.db import transaction


def commits(test):
    marker = test.get_closest_marker("django_db")
    is_marked = marker and marker.kwargs.get("transaction")
    return bool(is_marked or {"transactional_db", "live_server"} & set(test.fixturenames))


def built_once(build):
    """Turn a function that makes rows into a fixture. Each test gets its own copy of what it returns.

    The function takes no fixtures and runs before the test's, so it sees none of their settings or patches.
    A test can use one such fixture.
    """

    def fixture(db, request, shared_rows):
        if commits(request.node):
            return build()
        assert shared_rows.build is build, "name this fixture as an argument, not through getfixturevalue"
        return deepcopy(shared_rows.made)

    fixture.build, fixture.__doc__ = build, build.__doc__
    return pytest.fixture(fixture, name=build.__name__)


def build_wanted_by(test):
    """Return the function whose rows this test shares, if any. A test that commits builds its own."""
    if not isinstance(test, pytest.Function) or commits(test):
        return None
    functions = [definitions[-1].func for definitions in test._fixtureinfo.name2fixturedefs.values()]
    builds = [function.build for function in functions if hasattr(function, "build")]
    assert len(builds) <= 1, "a test can use only one fixture that is built once"
    return builds[0] if builds else None


class SharedRows:
    """Holds rows in an outer transaction. Each test's changes roll back inside it."""

    def __init__(self, blocker):
        self.blocker, self.transaction = blocker, ExitStack()
        self.build = self.made = None

    def hold(self, build):
        """Replace the rows with those that `build` makes, or with none."""
        if build is self.build:
            return
        with self.blocker.unblock():
            self.build = self.made = None
            self.transaction.close()
            if build:
                with ExitStack() as stack:
                    stack.enter_context(transaction.atomic())
                    stack.callback(transaction.set_rollback, True)
                    self.made = build()
                    self.build, self.transaction = build, stack.pop_all()
