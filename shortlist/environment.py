"""Reads settings from the environment and `.env`.

A malformed value raises an error that names the setting.
"""

import io
import math
import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from django.core.exceptions import ImproperlyConfigured
from dotenv import dotenv_values

from index.errors import UserError
from index.text.encoding import NotTextError, decode_text

OWN_FILES = ("shortlist.sqlite3", "secret-key", "backups", "demo", "shopify-pause")  # how their names begin


def read_env_file() -> None:
    """Add the values in `.env` to the environment. Variables that are already set win."""
    name = os.environ.get("SHORTLIST_ENV_FILE", ".env")
    if not name or not Path(name).is_file():
        return
    try:
        content = decode_text(Path(name).read_bytes())
    except NotTextError:
        raise ImproperlyConfigured(f"{name} is not a text file.") from None
    for key, value in dotenv_values(stream=io.StringIO(content), interpolate=False).items():
        if value is not None:
            os.environ.setdefault(key, value)


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def flag(name: str) -> bool:
    value = text(name, "false").lower()
    if value not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in ("1", "true", "yes", "on")


def choice(name: str, default: str, *others: str) -> str:
    value = text(name, default).upper()
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be one of {', '.join((default, *others))}, not {value!r}.")
    return value


def number(name: str, default: float, *, least: float = 0, most: float = math.inf) -> float:
    try:
        value = float(text(name, str(default)))
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and least <= value <= most):
        bounds = f"of {least:g} or more" if most == math.inf else f"from {least:g} to {most:g}"
        raise ImproperlyConfigured(f"{name} must be a number {bounds}, not {text(name)!r}.")
    return value


def address(name: str, *schemes: str) -> str:
    """Read a URL to which paths are added."""
    return exact_address(name, *schemes).rstrip("/")


def exact_address(name: str, *schemes: str) -> str:
    """Read a URL setting. Errors never include the value, since a URL may contain a password."""
    value, schemes = text(name), schemes or ("https", "http")
    try:
        parts = urlsplit(value)
        valid = parts.scheme in schemes and parts.port != 0 and bool(parts.netloc or parts.path)
    except ValueError:
        valid = False
    if value and not valid:
        raise ImproperlyConfigured(f"{name} must be a valid URL that begins with {schemes[0]}://.")
    return value


def contact(name: str) -> str:
    """Read a setting that is an email address or a web page."""
    value = text(name)
    if value and not re.fullmatch(r"https?://[^\s/]\S*|[^\s@:/]+@[^\s@/]+", value):
        raise ImproperlyConfigured(f"{name} must be an email address, or a URL that begins with https://.")
    return value


def home() -> Path:
    return Path(text("SHORTLIST_HOME") or platformdirs.user_data_dir("shortlist")).expanduser().absolute()


def make_home(folder: Path) -> None:
    """Make the folder, for its owner alone. One that holds other things too keeps its mode."""
    try:
        for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            missing.mkdir(mode=0o700, exist_ok=True)
        is_only_ours = all(path.name.startswith(OWN_FILES) for path in folder.iterdir())
        # A folder that a group can write to was shared on purpose.
        if is_only_ours and folder.stat().st_mode & 0o077 and not folder.stat().st_mode & 0o020:
            with suppress(PermissionError):  # it is someone else's
                folder.chmod(0o700)
    except OSError as error:
        raise UserError(f"Cannot use {folder} ({error.strerror}). Set SHORTLIST_HOME to a folder.") from None


def stored_secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        make_home(folder)
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            with suppress(FileExistsError):  # another process created it first, so use that key
                os.link(draft.name, path)
    return path.read_text().strip()


def replace_secret_key(folder: Path, key: str) -> None:
    """Store this key. One that it replaces is kept beside it, since another database may depend on it."""
    make_home(folder)
    path = folder / "secret-key"
    if path.exists():
        if path.read_text().strip() == key:
            return
        os.link(path, folder / f"secret-key.replaced-{secrets.token_hex(4)}")
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
        draft.write(key)
    Path(draft.name).replace(path)
