import os

import pytest

from shortlist import environment


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("value", ["é", "Café Müller", "Pat’s Agency", "©", "Ñ", "東京", "☕", "Ã©"])
def test_an_env_file_in_utf_8_is_read_as_written(tmp_path, monkeypatch, value, encoding):
    (tmp_path / ".env").write_text(f"SHORTLIST_PUBLISHER={value}\n", encoding)
    monkeypatch.setattr(os, "environ", {"SHORTLIST_ENV_FILE": str(tmp_path / ".env")})
    environment.read_env_file()
    assert environment.text("SHORTLIST_PUBLISHER") == value
