from django.urls import path

from corrections import views

urlpatterns = [path("", views.corrections), path("sent/", views.sent)]
