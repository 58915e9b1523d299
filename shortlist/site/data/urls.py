from django.urls import path

from shortlist.site.data import (
    badges,
    brand_feeds,
    brand_history,
    directory,
    feeds,
    files,
    images,
    mcp,
    sitemaps,
    tables,
)

WINDOW = "industries/<slug:industry>/<slug:key>"

app_name = "data"
urlpatterns = [
    path("robots.txt", directory.robots, name="robots"),
    path("llms.txt", directory.llms, name="llms"),
    path("sitemap.xml", sitemaps.sitemap, name="sitemap"),
    path("sitemap-<slug:part>.xml", sitemaps.sitemap, name="sitemap"),
    path("industries.json", directory.industries, name="industries"),
    path("data/", tables.data_page, name="page"),
    path("data/datapackage.json", tables.package, name="package"),
    path("data/<slug:name>.csv", tables.table, name="table"),
    path("mcp", mcp.server, name="mcp"),
    path("feed.xml", feeds.feed, name="feed"),
    path("industries/<slug:industry>/feed.xml", feeds.feed, name="feed"),
    path("share.png", images.site_image, name="share"),
    path(f"{WINDOW}.png", images.window_image, name="share"),
    *(
        path(f"{WINDOW}{kind.suffix}", files.window_file, {"kind": name}, name)
        for name, kind in files.KINDS.items()
    ),
    path("brands/<slug:slug>.json", brand_history.brand_file, {"kind": "json"}, "brand_json"),
    path("brands/<slug:slug>.csv", brand_history.brand_file, {"kind": "csv"}, "brand_csv"),
    path("brands/<slug:slug>/feed.xml", brand_feeds.brand_feed, name="brand_feed"),
    path("brands/<slug:slug>/badge.svg", badges.badge, name="badge"),
    path("brands/<slug:slug>/share.png", images.brand_image, name="brand_image"),
]
