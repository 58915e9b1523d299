import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.text.domains import clean_domain, registrable, site_of

PIECES = ["http://", "https://", "www.", "fernly", "example", "ü", "xn--", "443", *".:/@[]\\ -%?#\x00。"]
PASTED = st.text() | st.lists(st.sampled_from(PIECES), max_size=9).map("".join)


@pytest.mark.parametrize(
    "text",
    [
        "fernly.example",
        "  Fernly.EXAMPLE\u00a0",
        "\ufeffwww.fernly.example.",
        "HTTPS://WWW.fernly.example/a b?mail=a@b.example#top",
        "http://fernly.example:80",
        "fernly.example:443/shop",
        "fernly.example?utm=1",
        "//fernly.example",
        "<https://fernly.example>",
        "ｆｅｒｎｌｙ。example",
    ],
)
def test_a_pasted_domain_is_reduced_to_its_host(text):
    assert clean_domain(text) == "fernly.example"


@pytest.mark.parametrize(
    ("text", "host"),
    [
        ("", ""),
        (" \t", ""),
        ("shop.fernly.test", "shop.fernly.test"),
        ("www.example", "www.example"),
        ("Bücher.example", "xn--bcher-kva.example"),
        ("straße.example", "xn--strae-oqa.example"),
        ("3fern.example", "3fern.example"),
    ],
)
def test_empty_text_subdomains_and_other_alphabets(text, host):
    assert clean_domain(text) == host


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("192.0.2.1", "IP address"),
        ("http://[2001:db8::1]/", "IP address"),
        ("2001:db8::1", "IP address"),
        ("0xc0.0x201", "IP address"),
        ("3221225985", "IP address"),
        ("１９２.０.２.１", "IP address"),
        ("fernly", "no ending"),
        ("n/a", "no ending"),
        ("hello@fernly.example", "email"),
        ("mailto:hello@fernly.example", "email"),
        ("https://me:secret@fernly.example", "password"),
        ("fernly.example:8080", "port"),
        ("ftp://fernly.example", "only http"),
        ("fernly.example oakwell.example", "space"),
        ("fernly..example", "empty"),
        ("fernly.example,oakwell.example", "characters"),
        ("-fernly.example", "characters"),
        ("a." * 500 + "example", "too long"),
    ],
)
def test_what_is_no_domain_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=f"is not a domain: .*{cause}"):
        clean_domain(text)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(PASTED)
def test_cleaning_twice_changes_nothing_and_agrees_with_site_of(text):
    try:
        host = clean_domain(text)
    except ValueError:
        host = site_of(text)
    assert clean_domain(host) == host == site_of(f"https://{host}/")


@pytest.mark.parametrize(
    ("host", "owner"),
    [
        ("us.checkout.fernly.com", "fernly.com"),
        ("shop.fernly.co.uk", "fernly.co.uk"),
        ("fernly.myshopify.com", "fernly.myshopify.com"),
        ("Shop.Fernly.example.", "fernly.example"),
        ("co.uk", "co.uk"),
        ("", ""),
    ],
)
def test_the_registrable_domain(host, owner):
    assert registrable(host) == owner


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("HTTPS://WWW.Fernly.example:8443/a?b", "fernly.example"),
        ("https://oakwell.example@fernly.example/", "fernly.example"),
        ("https://fernly.example\\@oakwell.example/", "fernly.example"),
        ("fernly.example", ""),
        ("javascript://fernly.example/", ""),
        ("http://[broken", ""),
        ("http://192.0.2.1/", ""),
        ("https:///path", ""),
    ],
)
def test_the_site_of_an_address(url, site):
    assert site_of(url) == site
