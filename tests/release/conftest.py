from tests.release.released import release  # noqa: F401
