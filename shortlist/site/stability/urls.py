from django.urls import path

from shortlist.site.stability import views

urlpatterns = [
    path("industries/<slug:slug>/stability/", views.industry, name="stability"),
    path("industries/<slug:slug>/<slug:key>/stability/", views.industry, name="stability"),
    path("industries/<slug:slug>/stability.json", views.industry_json, name="stability_json"),
    path("studies/<slug:slug>/", views.study, name="study"),
    path("studies/<slug:slug>/plan.json", views.study_plan, name="study_plan"),
    path("studies/<slug:slug>/datasheet.md", views.study_datasheet, name="study_datasheet"),
    path("studies/<slug:slug>/<slug:table>.csv", views.study_table, name="study_table"),
]
