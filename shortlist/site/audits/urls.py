from django.urls import path, re_path

from shortlist.site.audits.report import download, report
from shortlist.site.audits.requests import ask, asked

urlpatterns = [
    path("", ask, name="audits"),
    path("requests/<slug:token>/", asked, name="audit_request"),
    path("<slug:token>/", report, name="audit_report"),
    re_path(r"^(?P<token>[-\w]+)\.(?P<suffix>json|csv)$", download, name="audit_download"),
]
