"""Signs requests with Web Bot Auth, because Shopify gives unsigned bots its tightest limits.

The format is HTTP Message Signatures (RFC 9421), as draft-ietf-webbotauth-httpsig-protocol applies it.
"""

import hashlib
import json
import secrets
import time
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from django.conf import settings
from django.utils.crypto import salted_hmac

from index.text.domains import ascii_host, site_of

REQUEST_LIFETIME = 300  # seconds
DIRECTORY_LIFETIME = 86_400
_PRIVATE_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


class Signer:
    """Signs for the site at `origin`, which publishes the public key in its key directory."""

    def __init__(self, origin: str, key: Ed25519PrivateKey) -> None:
        self.origin = origin
        self._key = key
        public_key = {"crv": "Ed25519", "kty": "OKP", "x": _base64url(key.public_key().public_bytes_raw())}
        # The key's id is its JWK thumbprint (RFC 7638).
        canonical = json.dumps(public_key, sort_keys=True, separators=(",", ":"))
        self.key_id = _base64url(hashlib.sha256(canonical.encode()).digest())
        self.directory = {"keys": [public_key | {"kid": self.key_id}]}

    def request_headers(self, authority: str) -> dict[str, str]:
        """Return the headers that sign one request to a host."""
        agent = f'"{self.origin}"'
        components = {'"@authority"': authority, '"signature-agent";key="sig1"': agent}
        return {
            "Signature-Agent": f"sig1={agent}",
            **self._sign(components, "web-bot-auth", REQUEST_LIFETIME),
        }

    def directory_headers(self, authority: str, body: bytes) -> dict[str, str]:
        """Return the headers by which the key directory proves that its host holds the private key."""
        digest = f"sha-256=:{b64encode(hashlib.sha256(body).digest()).decode()}:"
        components = {'"@authority";req': authority, '"content-digest"': digest}
        signature = self._sign(components, "http-message-signatures-directory", DIRECTORY_LIFETIME)
        return {"Content-Digest": digest, **signature}

    def private_pem(self) -> bytes:
        return self._key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())

    def _sign(self, components: dict[str, str], tag: str, lifetime: int) -> dict[str, str]:
        now = int(time.time())
        nonce = b64encode(secrets.token_bytes(64)).decode()
        parameters = (
            f"({' '.join(components)});created={now};expires={now + lifetime}"
            f';keyid="{self.key_id}";alg="ed25519";nonce="{nonce}";tag="{tag}"'
        )
        lines = [f"{name}: {value}" for name, value in components.items()]
        lines.append(f'"@signature-params": {parameters}')
        signature = b64encode(self._key.sign("\n".join(lines).encode())).decode()
        return {"Signature-Input": f"sig1={parameters}", "Signature": f"sig1=:{signature}:"}


def site_signer() -> Signer | None:
    """Return this site's signer, or None if no verifier could fetch its key directory.

    The key is derived from the secret key, so it survives restarts and is the same in every container.
    """
    url = urlsplit(settings.SITE_URL)
    is_public_host = site_of(settings.SITE_URL) and not (url.hostname or "").endswith(_PRIVATE_SUFFIXES)
    if url.scheme != "https" or not is_public_host:
        return None
    seed = salted_hmac("web-bot-auth", "signing key", algorithm="sha256").digest()
    host = ascii_host(url.hostname or "")
    origin = f"https://{host}" if url.port in (None, 443) else f"https://{host}:{url.port}"
    return Signer(origin, Ed25519PrivateKey.from_private_bytes(seed))


def _base64url(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")
