"""Reads the publisher's theme folder and analytics script. Settings call this once, so a mistake stops the start."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from index.text.encoding import NotTextError, decode_text

LOGOS = ("logo.svg", "logo.png")
DARK_LOGOS = ("logo-dark.svg", "logo-dark.png")
STYLE_SHEET = "theme.css"
# The first part of the site's own URLs, which a page may not take.
RESERVED = (
    *("admin", "audits", "brands", "compare", "corrections", "data", "findings", "healthz", "industries"),
    *("mcp", "methodology", "search", "static", "studies", "unsubscribe", "weekly"),
)
_ORIGIN = r"https?://(\*\.)?[a-z0-9.-]+(:[0-9]+)?"


@dataclass(frozen=True)
class Theme:
    templates: list[Path] = field(default_factory=list)  # the folder, if the theme has it
    static: list[Path] = field(default_factory=list)
    logo: str = ""  # among the static files
    dark_logo: str = ""
    image_logo: Path | None = None  # for share images, which cannot draw an SVG
    style_sheet: str = ""
    pages: Mapping[str, str] = field(default_factory=dict)  # Markdown by slug


@dataclass(frozen=True)
class Analytics:
    script: str
    attributes: Mapping[str, str]
    origins: list[str]  # the script's own comes first


def read_theme(name: str) -> Theme:
    if not name:
        return Theme()
    folder = Path(name).expanduser().absolute()
    try:
        parts = {name: path for name, path in _by_name(folder).items() if path.is_dir()}
        if not parts.keys() & {"static", "templates", "pages"}:
            raise ImproperlyConfigured(f"SHORTLIST_THEME: {folder} has no static, templates or pages folder.")
        static = _by_name(parts["static"]) if "static" in parts else {}
        return Theme(
            templates=[parts["templates"]] if "templates" in parts else [],
            static=[parts["static"]] if "static" in parts else [],
            logo=next((static[logo].name for logo in LOGOS if logo in static), ""),
            dark_logo=next((static[logo].name for logo in DARK_LOGOS if logo in static), ""),
            image_logo=static.get("logo.png"),
            style_sheet=static[STYLE_SHEET].name if STYLE_SHEET in static else "",
            pages=_read_pages(parts["pages"]) if "pages" in parts else {},
        )
    except OSError as error:
        raise ImproperlyConfigured(
            f"SHORTLIST_THEME: cannot read {error.filename} ({error.strerror})."
        ) from None


def read_text(path: Path) -> str:
    """Returns a theme file's text, whatever its encoding and line endings."""
    try:
        return decode_text(path.read_bytes()).replace("\r\n", "\n")
    except NotTextError:
        raise ImproperlyConfigured(f"{path} is not a text file. Save it as plain text.") from None


def _files_in(folder: Path) -> list[Path]:
    """Lists a folder without its hidden files. Refuses a name that Notepad added .txt to, which Windows hides."""
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    for path in paths:
        if path.name.lower().endswith((".md.txt", ".css.txt")):
            raise ImproperlyConfigured(f"Rename {path} to {path.stem}.")
    return paths


def _by_name(folder: Path) -> dict[str, Path]:
    """Keys a folder's files by their names in lower case, since Windows and macOS ignore capitals."""
    return {path.name.lower(): path for path in _files_in(folder)}


def _read_pages(folder: Path) -> dict[str, str]:
    pages: dict[str, str] = {}
    for path in _files_in(folder):
        if path.suffix.lower() != ".md":
            continue
        slug = re.sub(r"[ _]+", "-", path.stem.lower())
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", slug):
            raise ImproperlyConfigured(f"Rename {path}: use only the letters a to z, digits and hyphens.")
        if slug in RESERVED or slug in pages:
            raise ImproperlyConfigured(f"Rename {path}: the site already uses /{slug}/.")
        pages[slug] = read_text(path)
        if not pages[slug].strip():
            raise ImproperlyConfigured(f"{path} is empty. Write the page or remove the file.")
    return pages


def read_analytics(script: str, attributes: str, origins: list[str]) -> Analytics | None:
    """Checks the analytics settings strictly, because the origins go into the content security policy."""
    if not script:
        return None
    if not (own := re.fullmatch(rf"({_ORIGIN})/\S*", script, re.IGNORECASE)) or "*" in own[1]:
        raise ImproperlyConfigured(
            "SHORTLIST_ANALYTICS_SCRIPT must be the script’s URL, such as https://stats.example/script.js."
        )
    origins = [origin.rstrip("/") for origin in origins]
    if not all(re.fullmatch(_ORIGIN, origin, re.IGNORECASE) for origin in origins):
        raise ImproperlyConfigured(
            "SHORTLIST_ANALYTICS_ORIGINS must list origins without a path, such as https://api.stats.example."
        )
    try:
        pairs = [attribute.partition("=") for attribute in shlex.split(attributes)]
        are_valid = all(re.fullmatch(r"data-[a-z0-9-]+", name) for name, _, _ in pairs)
    except ValueError:
        are_valid = False
    if not are_valid:
        raise ImproperlyConfigured(
            'SHORTLIST_ANALYTICS_ATTRIBUTES must list data attributes, such as data-domain="index.example".'
        )
    return Analytics(script, {name: value for name, _, value in pairs}, [own[1], *origins])
