import io

import openpyxl
import pytest


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Writes text, bytes or a {sheet: rows} workbook, and gives its path."""
    folder = tmp_path_factory.mktemp("files")

    def save(content, name="brands.csv"):
        if isinstance(content, dict):
            book = openpyxl.Workbook()
            book.remove(book.active)
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            content = book
        if isinstance(content, openpyxl.Workbook):
            buffer = io.BytesIO()
            content.save(buffer)
            content = buffer.getvalue()
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
