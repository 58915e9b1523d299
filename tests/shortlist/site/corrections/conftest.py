from tests.corrections.conftest import report, teas  # noqa: F401  (fixtures)
