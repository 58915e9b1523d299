from django.urls import path, re_path

from shortlist.site.weekly.views import edition_feed, edition_markdown, edition_page

KEY = r"(?P<key>[0-9]{4}-W[0-9]{2})"

urlpatterns = [
    path("", edition_page, name="weekly"),
    path("feed.xml", edition_feed, name="edition_feed"),
    path("latest.md", edition_markdown, name="edition_markdown"),
    re_path(rf"^{KEY}/$", edition_page, name="edition"),
    re_path(rf"^{KEY}\.md$", edition_markdown, name="edition_markdown"),
]
