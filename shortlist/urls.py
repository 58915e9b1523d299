from django.contrib import admin
from django.urls import include, path

from shortlist.site.health import healthz

urlpatterns = [
    path("admin/", admin.site.urls),
    path("healthz", healthz),
    path("corrections/", include("shortlist.site.corrections.urls")),
    path("audits/", include("shortlist.site.audits.urls")),
    path(
        "", include("shortlist.site.stability.urls")
    ),  # before the index, which would take "stability" for a window
    path("", include("shortlist.site.urls")),
]

handler400 = "shortlist.site.errors.bad_request"
handler404 = "shortlist.site.errors.not_found"
