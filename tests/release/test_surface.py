"""The release's commands, flags, settings and stored names are all still there. More may be added."""

import pytest

from tests.release import released


@pytest.fixture(scope="module")
def current(release, tmp_path_factory):
    values = {name: effect["value"] for name, effect in release.surface["settings"].items()}
    return released.with_inputs(tmp_path_factory.mktemp("surface")).describe(values)


def covers(new, old):
    return new[0] <= old[0] and new[1] >= old[1]


def test_a_command_takes_what_it_took(release, current):
    for command in release.surface["commands"]:
        old, new = release.surface["commands"][command], current["commands"][command]
        assert covers(new["arguments"], old["arguments"])
        assert set(old["flags"]) - set(new["flags"]) == set()
        for name, flag in new["flags"].items():
            was = old["flags"].get(name)
            assert not flag["required"] or (was and was["required"]), f"{name} has become required"
            if was:
                assert covers(flag["values"], was["values"]), name
                if flag["choices"]:
                    assert was["choices"] and set(was["choices"]) <= set(flag["choices"]), name


def test_every_setting_has_its_effect(release, current):
    """The variable is the promise, so a Django setting that has been renamed is found by its value."""
    names = {name for name, _ in current["default_settings"]}
    lost = []
    for variable, old in release.surface["settings"].items():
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
def test_names_in_databases_and_brokers_stay(release, current, kind):
    assert set(release.surface[kind]) - set(current[kind]) == set()


def test_no_released_migration_is_rewritten(release, current):
    """One was edited to hold its own copy of the parsers that it called. test_database.py checks its effect."""
    unedited = release.surface["migrations"].copy()
    unedited.pop("scans.0006_searches_of_old_answers", None)
    assert {name: current["migrations"].get(name) for name in unedited} == unedited
