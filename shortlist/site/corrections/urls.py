from django.urls import path

from shortlist.site.corrections import views

urlpatterns = [
    path("", views.corrections, name="corrections"),
    path("sent/", views.sent, name="correction_sent"),
]
