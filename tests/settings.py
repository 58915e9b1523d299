"""The product's settings, cut off from the developer's own environment."""

import atexit
import os
import shutil
import tempfile

from shortlist.demo import OUTSIDE

for _name in [name for name in os.environ if name.upper().startswith(OUTSIDE)]:
    if not _name.startswith("SHORTLIST_TEST_"):
        del os.environ[_name]
_home = tempfile.mkdtemp(prefix="shortlist-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ.update(SHORTLIST_HOME=_home, SHORTLIST_ENV_FILE="", SHORTLIST_CALL_BACKOFF="0.01")
os.environ["DATABASE_URL"] = os.environ.get("SHORTLIST_TEST_POSTGRES", "")

from shortlist.settings import *  # noqa: E402, F403
from shortlist.settings import DATABASES, HOME  # noqa: E402

# A file, since threads must share it; and a name of its own, so that two runs can share a server.
_name = f"shortlist_test_{os.getpid()}" if os.environ.pop("DATABASE_URL") else str(HOME / "test.sqlite3")
DATABASES["default"] |= {"TEST": {"NAME": _name}, "CONN_MAX_AGE": 0}
FOLLOW_UPS = []  # a test of one switches it on, so that the others count only asks
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

# Otherwise every test client starts by scanning all the static files.
WHITENOISE_AUTOREFRESH = True
