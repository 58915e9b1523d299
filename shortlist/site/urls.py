from django.urls import include, path, re_path, register_converter

from shortlist.site.brands.compare import compare
from shortlist.site.brands.views import brand
from shortlist.site.changes.views import changes
from shortlist.site.evidence.answers import answer, answers
from shortlist.site.evidence.questions import question, questions
from shortlist.site.evidence.sources import sources, sources_file
from shortlist.site.findings.views import finding_file, findings
from shortlist.site.front_page import front_page
from shortlist.site.methodology import methodology
from shortlist.site.products.views import products
from shortlist.site.publisher.embed import embed
from shortlist.site.publisher.pages import PageConverter, publisher_page
from shortlist.site.rankings.views import latest_ranking, ranking
from shortlist.site.reputation import reputation
from shortlist.site.search import search
from shortlist.site.weekly.urls import KEY as WEEK_KEY

register_converter(PageConverter, "page")

# A page has one name: reversed without a window's key, it gives the URL of the latest window.
# Fixed paths come before <key>, which would otherwise match them.
industry_pages = [
    path("", latest_ranking, name="ranking"),
    path("changes/", changes, name="changes"),
    path("questions/", questions, name="questions"),
    path("questions/<int:question_id>/", question, name="lasting_question"),
    path("questions/<int:question_id>/<slug:words>/", question, name="lasting_question"),
    path("answers/", answers, name="answers"),
    path("products/", products, name="products"),
    path("reputation/", reputation, name="reputation"),
    path("sources/", sources, name="sources"),
    path("sources/pages.csv", sources_file, name="sources_csv"),
    path("embed/", embed, name="embed"),
    path("<slug:key>/", ranking, name="ranking"),
    path("<slug:key>/embed/", embed, name="embed"),
    path("<slug:key>/changes/", changes, name="changes"),
    path("<slug:key>/questions/", questions, name="questions"),
    path("<slug:key>/questions/<int:question_id>/", question, name="question"),
    path("<slug:key>/answers/", answers, name="answers"),
    path("<slug:key>/answers/<int:question_id>/<slug:assistant>/", answer, name="answer"),
    path("<slug:key>/products/", products, name="products"),
    path("<slug:key>/reputation/", reputation, name="reputation"),
    path("<slug:key>/sources/", sources, name="sources"),
    path("<slug:key>/sources/pages.csv", sources_file, name="sources_csv"),
]

urlpatterns = [
    path("", include("shortlist.site.data.urls")),
    path("", front_page, name="home"),
    path("industries/<slug:slug>/", include(industry_pages)),
    path("brands/<slug:slug>/", brand, name="brand"),
    path("compare/", compare, name="compare"),
    path("search/", search, name="search"),
    path("methodology/", methodology, name="methodology"),
    path("weekly/", include("shortlist.site.weekly.urls")),
    path("findings/", findings, name="findings"),
    path("findings/<slug:name>.csv", finding_file, name="finding_csv"),
    re_path(rf"^findings/{WEEK_KEY}/$", findings, name="findings"),
    re_path(rf"^findings/{WEEK_KEY}/(?P<name>[a-z-]+)\.csv$", finding_file, name="finding_csv"),
    path("<page:slug>/", publisher_page, name="page"),
]
