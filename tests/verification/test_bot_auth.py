"""Web Bot Auth, verified the way a store would: with the key from the site's own directory."""

import re
from base64 import b64decode, b64encode, urlsafe_b64decode
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from django.urls import reverse

from tests.verification.sites import redirect
from verification import stores
from verification.bot_auth import Signer, site_signer


@pytest.fixture(autouse=True)
def public_site(settings):
    settings.SITE_URL = "https://www.shortlist.example"


def verify(key, headers, covered):
    """Check a signature over the `covered` lines, and return its parameters."""
    parameters = headers["signature-input"].removeprefix("sig1=")
    signature = b64decode(headers["signature"].removeprefix("sig1=").strip(":"))
    public_key = Ed25519PublicKey.from_public_bytes(urlsafe_b64decode(key["x"] + "="))
    public_key.verify(signature, f'{covered}\n"@signature-params": {parameters}'.encode())
    assert f'keyid="{key["kid"]}"' in parameters
    return parameters


def test_each_request_is_signed_for_its_own_host_with_the_published_key(sites, client, db, settings):
    settings.FETCH_ORIGIN = f"http://127.0.0.1:{sites.server_port}"
    [key] = client.get("/.well-known/http-message-signatures-directory").json()["keys"]
    sites.pages["old.example/"] = redirect("https://fernly.example/")
    stores.fetcher().get("https://old.example/")
    agent = '"https://www.shortlist.example"'
    assert sites.asked == ["old.example/", "fernly.example/"]
    for request in sites.requests:
        assert request.headers["signature-agent"] == f"sig1={agent}"
        parameters = verify(
            key, request.headers, f'"@authority": {request.host}\n"signature-agent";key="sig1": {agent}'
        )
        assert parameters.startswith('("@authority" "signature-agent";key="sig1");')
        assert 'tag="web-bot-auth"' in parameters
        created, expires = map(int, re.search(r"created=(\d+);expires=(\d+)", parameters).groups())
        assert expires - created == 300


def test_the_directory_is_signed_and_holds_no_private_key(client, db):
    response = client.get(reverse("key_directory"))
    [key] = response.json()["keys"]
    assert set(key) == {"crv", "kty", "x", "kid"}
    assert response["Content-Type"] == "application/http-message-signatures-directory+json"
    digest = f"sha-256=:{b64encode(sha256(response.content).digest()).decode()}:"
    assert response["Content-Digest"] == digest
    parameters = verify(key, response.headers, f'"@authority";req: testserver\n"content-digest": {digest}')
    assert 'tag="http-message-signatures-directory"' in parameters


def test_the_key_depends_on_the_secret_key_alone(settings):
    directory = site_signer().directory
    settings.SITE_URL = "https://moved.example"
    assert site_signer().directory == directory
    settings.SECRET_KEY = "another secret"
    assert site_signer().directory != directory


def test_the_key_id_is_the_thumbprint_of_rfc_8037s_example():
    seed = urlsafe_b64decode("nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A=")
    [key] = Signer("https://shortlist.example", Ed25519PrivateKey.from_private_bytes(seed)).directory["keys"]
    assert key["kid"] == "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k"


@pytest.mark.parametrize(
    "url", ["http://shortlist.example", "https://localhost", "https://127.0.0.1:8443", "https://index.local"]
)
def test_a_site_without_a_public_https_url_signs_nothing(settings, client, db, url):
    settings.SITE_URL = url
    assert site_signer() is None
    assert client.get(reverse("key_directory")).status_code == 404


def test_the_key_can_be_saved_to_answer_shopifys_challenge(command, tmp_path):
    [key], path = site_signer().directory["keys"], tmp_path / "bot.pem"
    out = command("botkey", "--save", path).out
    assert "https://www.shortlist.example/.well-known/http-message-signatures-directory" in out
    saved = load_pem_private_key(path.read_bytes(), None)
    assert saved.public_key().public_bytes_raw() == urlsafe_b64decode(key["x"] + "=")
    assert key["kid"] in out and path.stat().st_mode & 0o777 == 0o600
    assert "File exists" in command("botkey", "--save", path).err
