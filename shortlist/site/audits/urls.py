from django.urls import path, re_path

from shortlist.site.audits.report import download, report
from shortlist.site.audits.requests import ask, asked

urlpatterns = [
    path("", ask),
    path("requests/<slug:token>/", asked),
    path("<slug:token>/", report),
    re_path(r"^(?P<token>[-\w]+)\.(?P<suffix>json|csv)$", download),
]
