from django.urls import path

from stability.views import pages

urlpatterns = [
    path("industries/<slug:slug>/stability/", pages.industry),
    path("industries/<slug:slug>/stability.json", pages.industry_json),
    path("studies/<slug:slug>/", pages.study),
    path("studies/<slug:slug>/plan.json", pages.study_plan),
]
