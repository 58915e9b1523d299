import pytest
from protego import Protego

RANKING = "/industries/teas/2026-03-02/"


@pytest.mark.parametrize(
    ("url", "is_open"),
    [
        (RANKING, True),
        (f"{RANKING}?utm_source=chatgpt.com&utm_campaign=a", True),
        (f"{RANKING}answers/1/chatgpt/", True),
        ("/brands/fernly/?industry=teas", True),
        ("/brands/fernly/share.png?industry=teas&window=2026-03-02", True),
        ("/brands/fernly/badge.svg?industry=teas&window=2026-03-02", True),
        (f"{RANKING}?sort=brand", False),
        (f"{RANKING}?utm_source=a&assistant=chatgpt", False),
        (f"{RANKING}answers/?source=steeped.example", False),
        (f"{RANKING}changes/?last=1", False),
        (f"{RANKING}sources/pages.csv?brand=fernly", False),
        ("/search/", False),
    ],
)
def test_crawlers_may_read_pages_but_not_their_filtered_or_sorted_views(client, url, is_open):
    assert Protego.parse(client.get("/robots.txt").text).can_fetch(url, "AnyBot") is is_open
