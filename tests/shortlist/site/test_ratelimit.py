from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import RequestFactory
from django.utils import timezone

from index.models import Allowance
from shortlist.site.ratelimit import allow, client_address


def visitor(address="192.0.2.1", forwarded=None):
    headers = {"X-Forwarded-For": forwarded} if forwarded else {}
    return RequestFactory().post("/", REMOTE_ADDR=address, headers=headers)


def test_the_limit_is_per_visitor_and_form_and_ends(db):
    assert [allow(visitor(), form="a", limit=2) for _ in range(3)] == [True, True, False]
    assert allow(visitor(), form="b", limit=2)
    assert allow(visitor("192.0.2.2"), form="a", limit=2)
    assert "192.0" not in str(list(Allowance.objects.values()))
    Allowance.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert allow(visitor(), form="a", limit=2)
    assert Allowance.objects.count() == 1


def test_one_ipv6_subscriber_is_one_visitor(db):
    addresses = ["2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"]
    assert [allow(visitor(address), form="a", limit=1) for address in addresses] == [True, False, True]


def test_sendings_at_the_same_moment_keep_to_the_limit(transactional_db):
    def send(_):
        try:
            return allow(visitor(), form="a", limit=3)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(send, range(16))) == 3


@pytest.mark.parametrize(
    ("proxies", "forwarded", "expected"),
    [
        (0, "198.51.100.7", "192.0.2.1"),
        (1, "203.0.113.9, 198.51.100.7", "198.51.100.7"),
        (2, "203.0.113.9, 198.51.100.7", "203.0.113.9"),
        (2, "198.51.100.7", "192.0.2.1"),
        (1, None, "192.0.2.1"),
        (1, "unknown", "192.0.2.1"),
        (1, "198.51.100.7:5000", "198.51.100.7"),
        (1, "[2001:db8::1]:5000", "2001:db8::1"),
        (1, "::ffff:198.51.100.7", "198.51.100.7"),
    ],
)
def test_only_a_trusted_proxy_says_who_the_visitor_is(settings, proxies, forwarded, expected):
    settings.TRUSTED_PROXIES = proxies
    assert client_address(visitor(forwarded=forwarded)) == expected
