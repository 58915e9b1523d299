import socket
import time

import pytest

from shortlist import web


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="only Linux has this timeout")
def test_a_reader_who_stops_reading_is_dropped(monkeypatch):
    monkeypatch.setattr(web, "MAX_STALL", 1)
    with socket.socket() as listener, socket.create_server(("127.0.0.1", 0)) as other:
        listener.bind(("127.0.0.1", 0))
        web._application(listener.getsockname()[1])
        listener.listen()  # after the application has loaded, as in Granian
        deadline = time.monotonic() + 10
        while not listener.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert not other.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT)

        with socket.create_connection(listener.getsockname()), listener.accept()[0] as connection:
            connection.settimeout(20)
            with pytest.raises(
                TimeoutError, match="Connection timed out"
            ):  # the system's error, not Python's
                connection.sendall(bytes(2**25))
