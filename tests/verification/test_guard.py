"""The guard, with a fake resolver. Whatever address the fetcher picks, the injected connect step
only notes it and connects to the test's own server."""

import ssl
import threading
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.verification.sites import AGENT, redirect, serving
from verification.fetcher import Fetcher, FetchError

PUBLIC, OTHER_PUBLIC, PUBLIC_V6 = "93.184.216.34", "93.184.216.35", "2606:2800:220:1::1"
NOT_PUBLIC = [
    *["127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1"],
    *["224.0.0.1", "240.0.0.1", "192.0.0.100", "198.18.0.1", "192.88.99.1", "not an address"],
    *["::1", "::", "fe80::1%eth0", "fc00::1", "fec0::1", "ff0e::1", "::ffff:10.0.0.1", "::ffff:100.64.0.1"],
    *["::10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::1", "2001::1"],
]
BAD_URLS = [
    *[
        "ftp://fernly.example/",
        "file:///nothing",
        "https://fernly.example:8443/",
        "https://fernly.example:0/",
    ],
    *[
        "https://me:secret@fernly.example/",
        "http://192.0.2.1/",
        "http://[2001:db8::1]/",
        "http://3221225985/",
    ],
    *["http://0xc0.0x201/", "http://192.513/", "http://intranet/", "http://[broken/", "http://a b.example/"],
    "https://fernly.example/" + "a" * 2000,
]


class Network:
    def __init__(self, sites, **options):
        self.sites = sites
        self.dns = {"fernly.example": [PUBLIC], "oakwell.example": [PUBLIC]}
        self.dead = set()
        self.looked_up = []
        self.dialled = []
        options = {"resolver": self.resolve, "interval": 0, **options}
        self.get = Fetcher(user_agent=AGENT, connect=self.connect, **options).get

    def resolve(self, host):
        self.looked_up.append(host)
        if host not in self.dns:
            raise OSError("no such host")
        return self.dns[host]

    def connect(self, address, timeout):
        self.dialled.append(address)
        if address[0] in self.dead:
            raise ConnectionRefusedError
        return self.sites.connect(address, timeout)

    def failure(self, url, **options):
        with pytest.raises(FetchError) as caught:
            self.get(url, **options)
        return caught.value.kind


@pytest.fixture
def network(sites):
    return Network(sites)


def test_an_address_that_is_not_public_is_never_dialled_even_beside_a_public_one(network):
    for address in NOT_PUBLIC:
        for answer in ([address], [PUBLIC, address]):
            network.dns["fernly.example"] = answer
            assert network.failure("http://fernly.example/") == "refused", answer
    assert network.dialled == []


@pytest.mark.parametrize("address", [PUBLIC, PUBLIC_V6, f"::ffff:{PUBLIC}"])
def test_the_checked_address_is_dialled_after_one_lookup_and_the_host_is_kept(network, sites, address):
    network.dns["fernly.example"] = [address]
    network.get("http://Fernly.example./a?b=1#c")
    assert network.looked_up == ["fernly.example"]
    assert network.dialled == [(address, 80)]
    assert sites.asked == ["fernly.example/a?b=1"]


@pytest.mark.parametrize("origin", ["", "http://simulator.test:8001"])
@pytest.mark.parametrize("url", BAD_URLS, ids=lambda url: url[:40])
def test_a_bad_address_is_refused_directly_and_as_a_redirect(sites, url, origin):
    network = Network(sites, origin=origin)
    assert network.failure(url) == "refused"
    assert network.looked_up == network.dialled == []
    sites.pages["fernly.example/"] = redirect(url)
    assert network.failure("http://fernly.example/") == "refused"
    assert len(network.dialled) == 1


def test_a_redirect_to_a_host_that_is_not_public_is_refused(network, sites):
    network.dns["inside.example"] = ["10.0.0.1"]
    sites.pages["fernly.example/"] = redirect("http://inside.example/")
    assert network.failure("http://fernly.example/") == "refused"
    assert network.dialled == [(PUBLIC, 80)]


def test_a_host_that_changes_its_address_between_redirects_is_checked_again(sites):
    answers = iter([[PUBLIC], ["10.0.0.1"]])
    network = Network(sites, resolver=lambda host: next(answers))
    sites.pages["fernly.example/"] = redirect("/next")
    assert network.failure("http://fernly.example/") == "refused"
    assert network.dialled == [(PUBLIC, 80)]


def test_a_dead_address_gives_way_to_the_next(network):
    network.dns["fernly.example"] = [PUBLIC_V6, PUBLIC, OTHER_PUBLIC]
    network.dead = {PUBLIC}
    assert network.get("http://fernly.example/").status == 404
    assert network.dialled == [(PUBLIC, 80), (OTHER_PUBLIC, 80)]
    network.dead = {PUBLIC, OTHER_PUBLIC, PUBLIC_V6}
    assert network.failure("http://fernly.example/") == "connection"


def test_an_unknown_host_is_a_dns_failure(network):
    network.dns["empty.example"] = []
    assert network.failure("http://unknown.example/") == network.failure("http://empty.example/") == "dns"


def test_a_lookup_that_hangs_times_out(sites):
    release = threading.Event()
    network = Network(sites, resolver=lambda host: release.wait(5) and [PUBLIC])
    assert network.failure("http://fernly.example/", timeout=0.05) == "timeout"
    release.set()


def test_a_proxy_in_the_environment_is_not_used(sites, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{sites.server_port}")
    network = Network(sites)
    network.get("http://fernly.example/")
    assert (network.dialled, sites.asked) == ([(PUBLIC, 80)], ["fernly.example/"])


def test_an_origin_takes_every_request_without_a_lookup(sites):
    network = Network(sites, origin="http://simulator.test:8001/")
    assert network.get("https://fernly.example/a").url == "https://fernly.example/a"
    assert (network.looked_up, network.dialled) == ([], [("simulator.test", 8001)])
    assert sites.asked == ["fernly.example/a"]


@pytest.fixture
def certificate(tmp_path):
    """A file with a key and a self-signed certificate for fernly.example."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=fernly.example")
    now, day = datetime.now(UTC), timedelta(days=1)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("fernly.example")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path = tmp_path / "fernly.pem"
    path.write_bytes(secret + signed.public_bytes(pem))
    return path


def test_tls_is_verified_against_the_name_and_not_shared_between_hosts(certificate):
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(certificate)
    with serving(tls=server) as sites:
        sites.pages["fernly.example/"] = (200, {}, "Hello")
        network = Network(sites, tls=ssl.create_default_context(cafile=certificate))
        assert network.get("https://fernly.example/").text == "Hello"
        assert network.dialled == [(PUBLIC, 443)]
        assert network.failure("https://oakwell.example/") == "tls"
        assert Network(sites).failure("https://fernly.example/") == "tls"  # untrusted by default
