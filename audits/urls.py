from django.urls import path, re_path

from audits.views.asking import ask, asked
from audits.views.report import download, report

urlpatterns = [
    path("", ask),
    path("requests/<slug:token>/", asked),
    path("<slug:token>/", report),
    re_path(r"^(?P<token>[-\w]+)\.(?P<suffix>json|csv)$", download),
]
