import gzip
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib import admin
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction
from django.http import HttpResponse
from django.middleware.csrf import get_token
from django.urls import include, path, re_path
from django.utils import timezone
from django.views.decorators.cache import never_cache

from index.models import Alias, Assistant, Brand, Generation, Industry, Listing
from index.windows.purging import purge
from shortlist.site import cache
from shortlist.site.query import reads
from tests.factories import make_industry, make_window
from verification.models import Store, StoreCheck
from verification.shopify import Detection
from verification.stores import record_check

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.urls(__name__)]
renderings = itertools.count()


@reads("status", "cookie", "form", "user", "vary", "write", "q")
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


@reads("a", "b")
def echo(request):
    return HttpResponse(f"{request.get_full_path()} {dict(request.GET.lists())}")


def undeclared(request, how):
    read = {"get": request.GET.get, "list": request.GET.getlist, "in": request.GET.__contains__}[how]
    return HttpResponse(str(read("sort")))


urlpatterns = [
    path("echo/", echo),
    path("corrections/echo/", echo),
    path("undeclared/<how>/", undeclared),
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


def check_store(verdict):
    Store.objects.update(state="running")
    record_check(store=Store.objects.get(), detection=Detection(verdict, (), ""))


def test_a_hit_is_the_same_page_with_the_same_headers(client):
    first, second = client.get("/page/"), client.get("/page/")
    assert (first["X-Cache"], second["X-Cache"]) == ("miss", "hit")
    assert (first.content, {**first.headers, "X-Cache": "hit"}) == (second.content, dict(second.headers))


def test_a_cdn_may_keep_a_shared_page_for_a_minute_and_nothing_else(client):
    first = client.get("/")
    for reply in (first, client.get("/"), client.get("/", headers={"If-None-Match": first["ETag"]})):
        assert reply["Cache-Control"] == "public, max-age=0, s-maxage=60"
    for url in ("/?user", "/?cookie", "/?form", "/?status=404", "/?status=503", "/opted-out/"):
        assert "private" in client.get(url)["Cache-Control"], url


def test_unknown_parameters_and_order_do_not_miss_the_cache_or_reach_the_view(client):
    first = client.get("/echo/?utm=1&b=%C3%A9&a=2&ab=3&a=1")
    assert first.text == "/echo/?a=2&a=1&b=%C3%A9 {'a': ['2', '1'], 'b': ['é']}"
    assert client.get("/echo/?a=2&a=1&b=%C3%A9&fbclid=x")["X-Cache"] == "hit"
    assert client.get("/echo/?a=1&a=2&b=%C3%A9")["X-Cache"] == "miss"
    assert client.get("/echo/?%61=5").text.endswith("{'a': ['5']}")
    for url in ("/echo/", "/static/site.css"):
        assert [client.get(f"{url}?v={n}")["X-Cache"] for n in range(2)] == ["miss", "hit"]
    assert client.get("/echo/?" + "x=1&" * 2000)["X-Cache"] == "hit"


def test_a_route_that_is_never_cached_gets_every_parameter(client):
    assert client.get("/corrections/echo/?z=1").text == "/corrections/echo/?z=1 {'z': ['1']}"


@pytest.mark.parametrize("how", ["get", "list", "in"])
def test_a_view_cannot_read_a_parameter_that_it_did_not_declare(client, how):
    with pytest.raises(ImproperlyConfigured, match="'sort'"):
        client.get(f"/undeclared/{how}/")


class Crowd:
    """Four requests for one page. The first is held in its view until the other three are waiting."""

    def __init__(self, monkeypatch, rf, respond):
        self.request, self.respond, self.numbers = rf.get, respond, itertools.count()
        self.generation, self.rendering, self.waiting = ((1,),), threading.Event(), threading.Barrier(4)
        self.middleware = cache.PageCacheMiddleware(self.view)
        monkeypatch.setattr(cache, "current_generation", lambda: self.generation)

    def view(self, request):
        if not (number := next(self.numbers)):
            (rendering,) = self.middleware.renderings._running.values()
            wait = rendering.done.wait
            rendering.done.wait = lambda seconds: (self.waiting.wait(10), wait(seconds))
            self.rendering.set()
            self.waiting.wait(10)
        return self.respond(number)

    def get(self):
        return self.middleware(self.request("/")).text

    def replies(self, meanwhile=lambda: None):
        with ThreadPoolExecutor(4) as pool:
            first = pool.submit(self.get)
            assert self.rendering.wait(10)
            meanwhile()
            return [first, *(pool.submit(self.get) for _ in range(3))]


def test_one_request_renders_a_missing_page_even_if_it_is_too_large_to_store(monkeypatch, rf):
    monkeypatch.setattr(cache, "PAGE_BYTES", 100)
    crowd = Crowd(monkeypatch, rf, HttpResponse)
    assert [reply.result() for reply in crowd.replies()] == ["0"] * 4
    assert crowd.get() == "1"


def test_waiting_requests_do_not_get_a_private_page(monkeypatch, rf):
    crowd = Crowd(monkeypatch, rf, lambda number: HttpResponse(number, headers={"Vary": "Cookie"}))
    assert sorted(reply.result() for reply in crowd.replies()) == ["0", "1", "2", "3"]


def test_waiting_requests_go_on_when_the_first_one_fails(monkeypatch, rf):
    first, *others = Crowd(monkeypatch, rf, lambda number: HttpResponse(number // number)).replies()
    assert isinstance(first.exception(), ZeroDivisionError)
    assert [reply.result() for reply in others] == ["1"] * 3


def test_a_request_after_a_write_does_not_wait_for_a_page_from_before_it(monkeypatch, rf):
    crowd = Crowd(monkeypatch, rf, HttpResponse)

    def write_and_read():
        before, crowd.generation = crowd.generation, ((2,),)
        assert crowd.get() == "1"
        crowd.generation = before

    assert [reply.result() for reply in crowd.replies(write_and_read)] == ["0"] * 4


def test_what_is_never_cached(client):
    urls = ["/admin/counting/", "/healthz", "/corrections/", "/audits/1/", "/opted-out/"]
    urls += [f"/?{query}" for query in ("cookie", "form", "user", "vary", "write")]
    urls += [f"/?status={status}" for status in (404, 503, 302)]
    for url in urls:
        client.cookies.clear()
        assert client.get(url).content != client.get(url).content, url


def test_posts_hosts_queries_and_htmx_do_not_share_a_page(client):
    replies = [
        *(client.get("/"), client.post("/"), client.post("/"), client.get("/?q")),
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
        "store check": lambda: check_store("shopify"),
        "another verdict": lambda: check_store("not_shopify"),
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


def test_a_store_check_that_repeats_the_verdict_leaves_the_cache_alone(client, teas):
    check_store("shopify")
    before = client.get("/").content
    check_store("shopify")
    assert Store.objects.get().standing == StoreCheck.objects.order_by("pk")[1]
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
