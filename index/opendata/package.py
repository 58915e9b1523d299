"""Describes the tables as a Frictionless data package, and writes both to a folder."""

import json
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings

from index.errors import UserError
from index.models import Window, audience
from index.opendata.columns import Column
from index.opendata.tables import TABLES, Table, public_window_ids
from index.text.slugs import slug_of
from index.windows.exports import to_json

DESCRIPTOR = "datapackage.json"
ABOUT = (
    "Which brands AI assistants name when shoppers ask what to buy. A window is one round of an industry’s"
    " questions, published as a ranking. Text that a spreadsheet would run as a formula has a leading"
    " apostrophe. The license covers the figures, and not the assistants’ own text."
)


def descriptor() -> str:
    """Returns datapackage.json. Its paths are relative, so it works both on the site and in a folder."""
    simulated = Window.objects.on_record().filter(simulated=True).exists()
    warning = "Rows marked as simulated are invented. " if simulated else ""
    licenses = [{"title": settings.DATA_LICENCE, "path": settings.DATA_LICENCE_URL}]
    return to_json(
        {
            "profile": "tabular-data-package",
            "name": slug_of(settings.SITE_NAME),
            "title": f"{settings.SITE_NAME}: every published ranking{' (simulated)' * simulated}",
            "description": warning + ABOUT,
            "homepage": settings.SITE_URL,
            **({} if audience.private_industry() else {"licenses": licenses}),  # a client's data is not open
            "contributors": [{"title": settings.PUBLISHER or settings.SITE_NAME, "role": "publisher"}],
            "resources": [_resource(table) for table in TABLES.values()],
        }
    )


def _resource(table: Table) -> dict[str, object]:
    schema: dict[str, object] = {
        "fields": [_field(column) for column in table.columns],
        "primaryKey": table.key,
    }
    if table.refers_to:
        schema["foreignKeys"] = [
            {"fields": TABLES[name].key, "reference": {"resource": name, "fields": TABLES[name].key}}
            for name in table.refers_to
        ]
    return {
        "profile": "tabular-data-resource",
        "name": table.name,
        "description": table.description,
        "path": table.filename,
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8",
        "dialect": {"delimiter": ",", "quoteChar": '"', "doubleQuote": True, "skipInitialSpace": False},
        "schema": schema,
    }


def _field(column: Column) -> dict[str, object]:
    constraints: dict[str, object] = {"required": not column.optional}
    if column.values:
        constraints["enum"] = column.values
    return {
        "name": column.name,
        "type": column.type,
        "description": column.description,
        "constraints": constraints,
    }


def package_files(window_ids: list[int]) -> dict[str, Iterable[str]]:
    return {
        DESCRIPTOR: [descriptor()],
        **{table.filename: table.csv(window_ids) for table in TABLES.values()},
    }


def write_package(folder: Path) -> int:
    """Writes the tables and their descriptor, and returns the number of windows.

    Every table covers the same windows. An earlier export is replaced only once the new one is whole.
    """
    window_ids = public_window_ids()
    files = package_files(window_ids)
    exported = _earlier_export(folder)
    if taken := [name for name in files if (folder / name).exists() and name not in exported]:
        raise UserError(
            f"{folder / taken[0]} is not from an earlier export. Move it, or choose another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".export-", dir=folder) as unfinished:
        for name, parts in files.items():
            with Path(unfinished, name).open("w", encoding="utf-8", newline="") as file:
                file.writelines(parts)
        for name in files:
            Path(unfinished, name).replace(folder / name)
    return len(window_ids)


def _earlier_export(folder: Path) -> set[str]:
    """Returns the files of the export in this folder. One by an earlier release has fewer tables."""
    try:
        names = {resource["name"] for resource in json.loads((folder / DESCRIPTOR).read_bytes())["resources"]}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
    if not {"windows", "scores"} <= names <= set(TABLES):
        return set()
    return {DESCRIPTOR, *(TABLES[name].filename for name in names)}
