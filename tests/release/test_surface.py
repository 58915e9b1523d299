"""The release's commands, flags, settings and stored names are all still there. More may be added."""

import pytest

from tests.release import released
from tests.release.released import SURFACE


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    values = {name: effect["value"] for name, effect in SURFACE["settings"].items()}
    return released.with_inputs(tmp_path_factory.mktemp("surface")).describe(values)


def covers(new, old):
    return new[0] <= old[0] and new[1] >= old[1]


@pytest.mark.parametrize("command", SURFACE["commands"])
def test_a_command_takes_what_it_took(current, command):
    old, new = SURFACE["commands"][command], current["commands"][command]
    assert covers(new["arguments"], old["arguments"])
    assert set(old["flags"]) - set(new["flags"]) == set()
    for name, flag in new["flags"].items():
        was = old["flags"].get(name)
        assert not flag["required"] or (was and was["required"]), f"{name} has become required"
        if was:
            assert covers(flag["values"], was["values"]), name
            if flag["choices"]:
                assert was["choices"] and set(was["choices"]) <= set(flag["choices"]), name


def test_every_setting_has_its_effect(current):
    """The variable is the promise, so a Django setting that has been renamed is found by its value."""
    names = {name for name, _ in current["default_settings"]}
    lost = []
    for variable, old in SURFACE["settings"].items():
        for effect in ("sets", "removes"):
            found = current["settings"][variable][effect]
            lost += [
                (variable, effect, name, value)
                for name, value in old[effect]
                if not any(value == given and (name == own or name not in names) for own, given in found)
            ]
    assert lost == []


@pytest.mark.parametrize(
    "kind", ["app_labels", "tables", "celery_tasks", "celery_queues", "work_kinds", "batch_purposes"]
)
def test_names_in_databases_and_brokers_stay(current, kind):
    assert set(SURFACE[kind]) - set(current[kind]) == set()


def test_no_released_migration_is_rewritten(current):
    assert {name: current["migrations"].get(name) for name in SURFACE["migrations"]} == SURFACE["migrations"]
