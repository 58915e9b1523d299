from shortlist.mail import mail_settings
from tests.factories import free_port


def send_mail_to_loopback(settings):
    """Points the real SMTP backend at a free port, where nothing listens yet, and returns the port."""
    port = free_port()
    settings.SENDS_MAIL = True
    for name, value in mail_settings(f"smtp://127.0.0.1:{port}").items():
        setattr(settings, name, value)
    return port
