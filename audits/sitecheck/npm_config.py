"""Finds the npm registry's URL in npm's own configuration."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from index.text.domains import registrable

_REGISTRY_LINE = re.compile(r"^[ \t]*registry[ \t]*=[ \t]*[\"']?([^\s\"';#]+)", re.MULTILINE)


def registry() -> str:
    """Return the registry's URL, or "". Tries npm's variable, both .npmrc files, then npm itself."""
    given = {name.lower(): value for name, value in os.environ.items()}
    found = (
        given.get("npm_config_registry")
        or _from_file(".npmrc")
        or _from_file(given.get("npm_config_userconfig") or "~/.npmrc")
        or _from_npm()
    ).strip()
    try:
        parts = urlsplit(found)
    except ValueError:
        return ""
    return found.rstrip("/") if parts.scheme in ("http", "https") and parts.hostname else ""


def downloads_url(registry: str) -> str:
    """Return api.DOMAIN, where a public registry at registry.DOMAIN keeps its counts, or "" for a mirror.

    This is a guess, so it is fetched like any outside page and its reply must name the package.
    """
    match = re.fullmatch(r"https://registry\.([a-z0-9.-]+)", registry)
    return f"https://api.{match[1]}" if match and registrable(match[1]) == match[1] else ""


def _from_file(name: str) -> str:
    try:
        lines = _REGISTRY_LINE.findall(Path(name).expanduser().read_text("utf-8-sig", "replace"))
    except (OSError, RuntimeError):  # RuntimeError: no home folder
        return ""
    return os.path.expandvars(lines[-1]) if lines else ""


def _from_npm() -> str:
    if not (npm := shutil.which("npm")):
        return ""
    command = [npm, "config", "get", "registry"]
    try:
        ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return ran.stdout.decode(errors="replace")
