from django.contrib import admin
from django.urls import include, path

from shortlist.health import healthz

urlpatterns = [
    path("admin/", admin.site.urls),
    path("healthz", healthz),
    path("corrections/", include("corrections.urls")),
    path("audits/", include("audits.urls")),
    path("", include("stability.urls")),  # before the index, which would take "stability" for a window
    path("", include("index.urls")),
]

handler400 = "index.views.errors.bad_request"
handler404 = "index.views.errors.not_found"
