"""Reads the publisher's theme folder and analytics script. Settings call this once, so a mistake stops the start."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from index.text.encoding import NotTextError, decode_text

LOGOS = ("logo.svg", "logo.png")
STYLE_SHEET = "theme.css"
# The first part of the site's own URLs, which a page may not take.
RESERVED = (
    *("admin", "audits", "brands", "compare", "corrections", "data", "findings", "healthz", "industries"),
    *("methodology", "search", "static", "studies", "weekly"),
)
_ORIGIN = r"https?://(\*\.)?[a-z0-9.-]+(:[0-9]+)?"


@dataclass(frozen=True)
class Theme:
    templates: list[Path] = field(default_factory=list)  # the folder, if the theme has it
    static: list[Path] = field(default_factory=list)
    logo: str = ""  # among the static files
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
        present = {path.name for path in folder.iterdir() if path.is_dir()}
        if not present & {"static", "templates", "pages"}:
            raise ImproperlyConfigured(f"SHORTLIST_THEME: {folder} has no static, templates or pages folder.")
        static = folder / "static"
        return Theme(
            templates=[folder / "templates"] if "templates" in present else [],
            static=[static] if "static" in present else [],
            logo=next((logo for logo in LOGOS if (static / logo).is_file()), ""),
            style_sheet=STYLE_SHEET if (static / STYLE_SHEET).is_file() else "",
            pages=_read_pages(folder / "pages") if "pages" in present else {},
        )
    except OSError as error:
        raise ImproperlyConfigured(
            f"SHORTLIST_THEME: cannot read {error.filename} ({error.strerror})."
        ) from None


def _read_pages(folder: Path) -> dict[str, str]:
    pages: dict[str, str] = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.suffix.lower() != ".md":
            continue
        slug = re.sub(r"[ _]+", "-", path.stem.lower())
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", slug):
            raise ImproperlyConfigured(f"Rename {path}: use only the letters a to z, digits and hyphens.")
        if slug in RESERVED or slug in pages:
            raise ImproperlyConfigured(f"Rename {path}: the site already uses /{slug}/.")
        try:
            pages[slug] = decode_text(path.read_bytes())
        except NotTextError:
            raise ImproperlyConfigured(f"{path} is not a text file. Save it as plain text.") from None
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
        pairs = [each.partition("=") for each in shlex.split(attributes)]
        are_valid = all(re.fullmatch(r"data-[a-z0-9-]+", name) for name, _, _ in pairs)
    except ValueError:
        are_valid = False
    if not are_valid:
        raise ImproperlyConfigured(
            'SHORTLIST_ANALYTICS_ATTRIBUTES must list data attributes, such as data-domain="index.example".'
        )
    return Analytics(script, {name: value for name, _, value in pairs}, [own[1], *origins])
