from django.urls import path

from index.views.data import files

urlpatterns = [path("industries/<slug:industry>/<slug:key>.json", files.window_json)]
