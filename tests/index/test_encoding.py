import pytest

from index.text.encoding import WEB_ENCODINGS, NotTextError, decode_text

TEXT = "name,domain\nCafé Fernly’s,fernly.example\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_what_editors_save_is_read(encoding):
    assert decode_text(TEXT.encode(encoding)) == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    assert decode_text(("a" * 300_000 + TEXT).encode(encoding)).endswith(TEXT)


@pytest.mark.parametrize(("encoding", "words"), [("shift_jis", "羽毛布団の店"), ("windows-1251", "Одеяла")])
def test_a_web_page_may_use_another_script(encoding, words):
    page = f'<meta charset="{encoding}"><title>{words}</title>'
    assert decode_text(page.encode(encoding), encodings=WEB_ENCODINGS) == page


def test_no_bytes_are_no_text():
    assert decode_text(b"") == ""


def test_binary_data_is_refused():
    with pytest.raises(NotTextError):
        decode_text(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
