import gzip
import itertools
import json
import threading

import pytest
from django.contrib import admin
from django.db import connection, transaction
from django.http import HttpResponse
from django.middleware.csrf import get_token
from django.urls import include, path, re_path
from django.utils import timezone
from django.views.decorators.cache import never_cache

from index.models import Alias, Assistant, Brand, Generation, Industry, Listing
from index.windows.purging import purge
from shortlist.site import cache
from tests.factories import make_industry, make_window
from verification.models import Store, StoreCheck

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.urls(__name__)]
renderings = itertools.count()


def counting(request):
    """Every rendering differs, so two equal replies came from the cache."""
    response = HttpResponse(
        f"{next(renderings)} {'padding ' * 100}", status=int(request.GET.get("status", 200))
    )
    if "cookie" in request.GET:
        response.set_cookie("a", "b")
    if "form" in request.GET:
        get_token(request)
    if "user" in request.GET:
        response["X-Staff"] = request.user.is_staff
    if "vary" in request.GET:
        response["Vary"] = "Accept-Language"
    if "write" in request.GET:
        Assistant.objects.update(name="Written while rendering")
    return response


urlpatterns = [
    path("", include("shortlist.site.data.urls")),
    path("admin/counting/", counting),
    path("admin/", admin.site.urls),
    path("opted-out/", never_cache(counting)),
    re_path("", counting),
    path("", include("shortlist.urls")),  # never reached, but its names can be reversed
]


@pytest.fixture
def teas():
    industry = make_industry()
    make_window(industry, {"chatgpt": ["Fernly is lovely."]})
    Store.objects.create(domain="fernly.example")
    return industry


def test_a_hit_is_the_same_page_with_the_same_headers(client):
    first, second = client.get("/page/"), client.get("/page/")
    assert (first["X-Cache"], second["X-Cache"]) == ("miss", "hit")
    assert (first.content, {**first.headers, "X-Cache": "hit"}) == (second.content, dict(second.headers))
    assert second["Cache-Control"] == "no-cache"


def test_what_is_never_cached(client):
    urls = ["/admin/counting/", "/healthz", "/corrections/", "/audits/1/", "/opted-out/"]
    urls += [f"/?{query}" for query in ("cookie", "form", "user", "vary", "write")]
    urls += [f"/?status={status}" for status in (404, 503, 302)]
    for url in urls:
        client.cookies.clear()
        assert client.get(url).content != client.get(url).content, url


def test_posts_hosts_queries_and_htmx_do_not_share_a_page(client):
    replies = [
        *(client.get("/"), client.post("/"), client.post("/"), client.get("/?a")),
        *(client.get("/", headers=headers) for headers in ({"Host": "localhost"}, {"HX-Request": "true"})),
    ]
    assert len({reply.content for reply in replies}) == len(replies)
    assert client.get("/", headers={"Host": "evil.example"}).status_code == 400


def raw_sql():
    with connection.cursor() as cursor:
        cursor.execute("UPDATE index_brand SET domain = 'new.example'")


def test_every_kind_of_write_shows_at_once(client, teas):
    writes = {
        "publish": lambda: make_window(teas, {"chatgpt": ["Oakwell"]}),
        "withhold": lambda: Assistant.objects.update(public=False),
        "purge": lambda: purge(assistant=Assistant.objects.get(slug="chatgpt")),
        "update": lambda: Industry.objects.update(name="Infusions"),
        "bulk insert": lambda: Alias.objects.bulk_create([Alias(brand=Brand.objects.first(), text="Fern")]),
        "delete": lambda: Listing.objects.all().delete(),
        "store check": lambda: StoreCheck.objects.create(
            store=Store.objects.get(), checked_at=timezone.now(), verdict="shopify", evidence=[]
        ),
        "raw SQL": raw_sql,
    }
    for name, write in writes.items():
        before = client.get("/").content
        assert client.get("/").content == before, name
        write()
        assert client.get("/").content != before, name
        assert Generation.objects.count() == 1, name


def test_the_writes_of_a_paid_call_leave_the_cache_alone(client, teas):
    running = make_window(teas, {"chatgpt": []}, published=False)
    before = client.get("/").content
    Assistant.objects.update(next_call_at=timezone.now())
    Store.objects.update(state="running", attempts=1, due_at=timezone.now())
    running.answers.create(member=running.panel.get(), question=teas.questions.first(), text="Fernly")
    assert client.get("/").content == before


def test_a_window_published_by_another_process_shows_at_once(client, shell, teas):
    database = connection.settings_dict
    address = f"sqlite:///{database['NAME']}"
    if connection.vendor == "postgresql":
        address = "postgresql://{USER}:{PASSWORD}@{HOST}:{PORT}/{NAME}".format(**database)
    answer = {
        "industry": "teas",
        "question": "Which tea suits need 1?",
        "assistant": "chatgpt",
        "text": "Oakwell",
    }
    (shell.folder / "a.jsonl").write_text(json.dumps(answer | {"asked_at": "2026-04-01"}))
    assert client.get("/industries/teas/latest.json").json()["window"] == "2026-03-02"
    assert shell("ingest", "a.jsonl", DATABASE_URL=address).code == 0
    assert client.get("/industries/teas/latest.json").json()["window"] == "2026-04-01"


def test_nothing_is_kept_from_a_transaction_that_may_be_undone(client):
    with transaction.atomic():
        assert client.get("/").content != client.get("/").content


def test_a_lost_connection_costs_one_miss(client):
    before = client.get("/").content
    connection.connection.close()
    assert client.get("/").content != before
    assert client.get("/").content == before


def test_on_postgresql_writers_do_not_wait_for_each_other(client, teas):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has one writer at a time")
    seen = []

    def other_writer():
        Industry.objects.update(name="Infusions")
        seen.append(cache.current_generation())
        connection.close()

    with transaction.atomic():
        Brand.objects.update(domain="new.example")
        thread = threading.Thread(target=other_writer)
        thread.start()
        thread.join(10)
        assert seen
    assert cache.current_generation() != seen[0]


def test_a_page_expires_although_nothing_was_written(client, monkeypatch):
    monkeypatch.setattr(cache, "MAX_AGE", -1)
    assert client.get("/").content != client.get("/").content


def test_endless_query_strings_are_bounded_and_push_no_page_out(client, monkeypatch):
    monkeypatch.setattr(cache, "QUERY_BYTES", 30_000)
    page = client.get("/").content
    replies = [client.get(f"/?q={number}").content for number in range(30)]
    assert client.get("/?q=29").content == replies[29]
    assert client.get("/?q=15").content != replies[15]
    assert client.get("/").content == page


def test_gzip_etag_and_head(client):
    head, plain = client.head("/"), client.get("/")
    zipped = client.get("/", headers={"Accept-Encoding": "br, gzip;q=0.5"})
    assert (head.content, int(head["Content-Length"])) == (b"", len(plain.content))
    assert gzip.decompress(zipped.content) == plain.content
    assert int(zipped["Content-Length"]) == len(zipped.content)
    assert "Accept-Encoding" in plain["Vary"]
    assert client.get("/", headers={"Accept-Encoding": "gzip;q=0.0"}).content == plain.content
    assert client.get("/", headers={"If-None-Match": f'"other", {plain["ETag"]}'}).status_code == 304
    Assistant.objects.update(public=False)
    assert client.get("/", headers={"If-None-Match": plain["ETag"]}).status_code == 200


def test_static_text_is_compressed(client):
    for outcome in ("miss", "hit"):
        response = client.get("/static/admin/css/base.css", headers={"Accept-Encoding": "gzip"})
        assert response["X-Cache"] == outcome
        assert b"DJANGO Admin styles" in gzip.decompress(response.content)


def test_public_pages_allow_nothing_inline_and_the_admin_no_inline_script(client):
    for response in (client.get("/"), client.get("/"), client.get("/?status=404")):
        policy = set(response["Content-Security-Policy"].split("; "))
        assert policy == {
            *(f"{kind} 'none'" for kind in ("default-src", "base-uri", "frame-ancestors")),
            *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "font", "connect")),
            "form-action 'self'",
        }
        assert response["X-Content-Type-Options"] == "nosniff"
    assert "script-src 'self';" in client.get("/admin/counting/")["Content-Security-Policy"]
