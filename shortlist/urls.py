from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from shortlist.bot_auth import key_directory
from shortlist.site.health import healthz

GONE = "stability/classifier|stability/usecases|coding/codingrun|axes"

urlpatterns = [
    re_path(f"^admin/(?:{GONE})/", RedirectView.as_view(pattern_name="admin:index")),  # for bookmarks
    path("admin/", admin.site.urls),
    path("healthz", healthz, name="healthz"),
    path(".well-known/http-message-signatures-directory", key_directory, name="key_directory"),
    path("corrections/", include("shortlist.site.corrections.urls")),
    path("audits/", include("shortlist.site.audits.urls")),
    path("", include("shortlist.site.reports.urls")),
    # These come first, or "stability" would be matched as a window's key.
    path("", include("shortlist.site.stability.urls")),
    path("", include("shortlist.site.urls")),
]

handler400 = "shortlist.site.page.bad_request"
handler404 = "shortlist.site.page.not_found"
