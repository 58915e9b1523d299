from typing import Any

from django.core.management.base import CommandParser
from django.db import connection

from shortlist import web
from shortlist.cli.terminal import say
from shortlist.management.base import ShortlistCommand, port, positive


class Command(ShortlistCommand):
    help = "Serve the site without running the schedule."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the host or IP address to listen on; default: 127.0.0.1"
        )
        parser.add_argument("--port", type=port, default=8000)
        parser.add_argument("--workers", type=positive, default=1, help="processes; default: 1")

    def handle(self, *args: Any, **options: Any) -> None:
        address = web.check_port(options["host"], options["port"])
        web.default_site_url(options["port"])
        connection.close()
        say(f"Listening on {options['host']}, port {options['port']}.")
        web.serve(host=address, port=options["port"], workers=options["workers"])
