from django.urls import path

from shortlist.site.reports.mail import unsubscribe
from shortlist.site.reports.views import report

urlpatterns = [
    path("brands/<slug:slug>/report/<slug:month>/", report, name="report"),
    path("unsubscribe/<slug:token>/", unsubscribe, name="unsubscribe"),
]
