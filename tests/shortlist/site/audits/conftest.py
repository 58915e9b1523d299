from tests.audits.conftest import all_keys, only_keys  # noqa: F401  (fixtures)
