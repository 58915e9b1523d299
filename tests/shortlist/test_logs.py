import logging
import sys

from shortlist.logs import SecretHidingFormatter


def test_keys_and_passwords_are_hidden_even_in_a_traceback(settings):
    settings.VENDOR_KEYS = {"OPENAI_API_KEY": "sk-a-made-up-key"}
    settings.REDIS_URL = "redis://:made-up-password@127.0.0.1/0"
    try:
        raise ValueError(settings.VENDOR_KEYS["OPENAI_API_KEY"])
    except ValueError:
        record = logging.LogRecord("scans", logging.ERROR, "", 0, settings.REDIS_URL, (), sys.exc_info())
    line = SecretHidingFormatter().format(record)
    assert (line.count("[hidden]"), "made-up" in line) == (2, False)
