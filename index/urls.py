from django.urls import include, path

from index.views.answers import answer, answers
from index.views.brand import brand
from index.views.compare import compare
from index.views.home import home
from index.views.methodology import methodology
from index.views.questions import question, questions
from index.views.ranking import latest_ranking, ranking
from index.views.search import search
from index.views.sources import sources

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
    path("", include("index.views.data.urls")),
    path("", home),
    path("industries/<slug:slug>/", include(industry_pages)),
    path("brands/<slug:slug>/", brand),
    path("compare/", compare),
    path("search/", search),
    path("methodology/", methodology),
]
