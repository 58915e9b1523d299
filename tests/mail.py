from contextlib import contextmanager

from aiosmtpd.controller import Controller

from shortlist.mail import mail_settings
from tests.factories import free_port


def send_mail_to_loopback(settings):
    """Points the real SMTP backend at a free port, where nothing listens yet, and returns the port."""
    port = free_port()
    settings.SENDS_MAIL = True
    for name, value in mail_settings(f"smtp://127.0.0.1:{port}").items():
        setattr(settings, name, value)
    return port


@contextmanager
def mailbox(port):
    """Runs an SMTP server on that port, and yields the list of the messages that it gets, as bytes."""
    received = []

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            received.append(envelope.content)
            return "250 OK"

    server = Controller(Mailbox(), hostname="127.0.0.1", port=port, server_hostname="mail.example")
    server.start()
    try:
        yield received
    finally:
        server.stop()
