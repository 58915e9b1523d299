from django.urls import include, path

from shortlist.site.brands.compare import compare
from shortlist.site.brands.views import brand
from shortlist.site.evidence.answers import answer, answers
from shortlist.site.evidence.questions import question, questions
from shortlist.site.evidence.sources import sources
from shortlist.site.home import home
from shortlist.site.methodology import methodology
from shortlist.site.rankings.views import latest_ranking, ranking
from shortlist.site.search import search

# An industry's own pages come before <key>, which would take their names for a window's.
industry_pages = [
    path("", latest_ranking),
    path("questions/", questions),
    path("answers/", answers),
    path("sources/", sources),
    path("<slug:key>/", ranking),
    path("<slug:key>/questions/", questions),
    path("<slug:key>/questions/<int:question_id>/", question),
    path("<slug:key>/answers/", answers),
    path("<slug:key>/answers/<int:question_id>/<slug:assistant>/", answer),
    path("<slug:key>/sources/", sources),
]

urlpatterns = [
    path("", include("shortlist.site.data.urls")),
    path("", home),
    path("industries/<slug:slug>/", include(industry_pages)),
    path("brands/<slug:slug>/", brand),
    path("compare/", compare),
    path("search/", search),
    path("methodology/", methodology),
]
