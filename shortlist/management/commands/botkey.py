from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.urls import reverse

from index.errors import UserError
from shortlist.cli.terminal import say
from shortlist.management.base import ShortlistCommand


class Command(ShortlistCommand):
    help = "Show the key that signs store requests, to register it with Shopify."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--save",
            type=Path,
            metavar="FILE",
            help="write the private key as PEM, to sign Shopify’s challenge",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        from verification.bot_auth import site_signer  # cryptography is slow to import

        if not (signer := site_signer()):
            raise UserError("Requests are not signed until SHORTLIST_SITE_URL is a public https:// URL.")
        if path := options["save"]:
            try:
                path.touch(mode=0o600, exist_ok=False)
                path.write_bytes(signer.private_pem())
            except OSError as error:
                raise UserError(f"Cannot write {path}: {error.strerror}.") from None
            say(f"The private key is in {path}. Delete it once Shopify has verified the bot.")
        print(f"Signature directory: {signer.origin}{reverse('key_directory')}")
        print(f"Key id: {signer.key_id}")
