from tests.index.catalog.corrections.conftest import report, teas  # noqa: F401  (fixtures)
