from django.urls import path

from shortlist.site.corrections import views

urlpatterns = [path("", views.corrections), path("sent/", views.sent)]
