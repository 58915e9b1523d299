"""The third-party test data, which lives outside the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("SHORTLIST_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")


def shared(name):
    """The path of a test data file. Where it is absent the test skips, or in CI fails."""
    path = ROOT / name
    if not path.exists():
        reason = f"no test data at {path}: set SHORTLIST_TEST_DATA"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason, allow_module_level=True)
    return path
