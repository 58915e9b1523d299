"""The flags of `shortlist up`, and its switch to the demo. Neither needs Django to be set up."""

import os
import sys
from argparse import ArgumentTypeError
from pathlib import Path
from typing import NoReturn

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from index.errors import UserError
from shortlist import environment, web
from shortlist.cli.terminal import say
from shortlist.management.base import ShortlistCommand, comma_list, dollars, port

GO_LIVE = (
    "No API key is set, so this is the demo. To go live, put OPENAI_API_KEY, PERPLEXITY_API_KEY,\n"
    "GEMINI_API_KEY or DATAFORSEO_API_KEY in the environment or in a .env file here,\n"
    "and run `shortlist up` again.\n"
)


class UpOptions(ShortlistCommand):
    help = "Serve the site and run the schedule. With no key and nothing loaded, run the demo."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the host or IP address to listen on; default: 127.0.0.1"
        )
        parser.add_argument("--port", type=port, help="default: the PORT setting, or 8000")
        parser.add_argument(
            "--industries", type=comma_list, metavar="A,B", help="switch these on for the schedule"
        )
        parser.add_argument(
            "--budget", type=dollars, metavar="USD", help="the monthly cap, which is kept for later runs"
        )
        parser.add_argument(
            "--yes", action="store_true", help="do not ask; on first use, scan the first industry"
        )


def free_address(host: str, given_port: int | None) -> tuple[str, int]:
    """Return the IP address and port to listen on. Raises UserError if they cannot be used."""
    try:
        number = given_port or port(environment.text("PORT", "8000"))
    except ArgumentTypeError as error:
        raise UserError(f"PORT: {error}.") from None
    return web.check_port(host, number), number


def is_unconfigured() -> bool:
    """A site with a public name is never the demo, whose invented rankings must not appear under it."""
    is_public = bool(set(settings.ALLOWED_HOSTS) - {"127.0.0.1", "localhost", "[::1]", "::1"})
    return not (is_public or settings.DATABASE_URL or any(settings.VENDOR_KEYS.values()))


def become_demo_if_new(arguments: list[str]) -> None:
    """With no key and no database, go to the demo before loading the apps or making a database."""
    if is_unconfigured() and not Path(connection.settings_dict["NAME"]).exists():
        parser = UpOptions().create_parser("shortlist", "up")
        parser.called_from_command_line = True  # so that a wrong flag prints the usage
        options = parser.parse_args(arguments)
        become_demo(*free_address(options.host, options.port))


def become_demo(host: str, port: int) -> NoReturn:
    say(GO_LIVE)
    connection.close()
    command = ["shortlist", "up", "--demo", "--host", host, "--port", str(port)]
    os.execv(sys.executable, [sys.executable, "-P", "-m", *command])
