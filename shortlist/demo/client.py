"""The demo's private client: a brand that climbs in the simulator's world, and one action to judge."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from index.catalog.changes import change_catalog
from index.catalog.clients import LoadPrivate
from index.files.catalog import read_catalog
from index.files.records import Catalog, PrivateCatalog, Terms
from index.models import Industry
from shortlist.demo.earlier_weeks import publish_week
from simulator import world

SLUG = "petalwick-client"
QUESTIONS, AIMED_AT = 15, 6


@transaction.atomic
def ensure_client() -> Industry:
    """It is not on the schedule, so it keeps its six weeks."""
    if existing := Industry.objects.filter(slug=SLUG).first():
        return existing
    source, brand = world.CLIMBER
    public = read_catalog(path for path in world.catalog_files() if path.stem == source)
    rows = Catalog(questions=public.questions[:QUESTIONS], brands=public.brands)
    file = PrivateCatalog(f"{brand}’s questions", SLUG, "the demo", Terms(brand), rows)
    industry = change_catalog(LoadPrivate(file)).industries[0]
    for week in range(world.WEEKS):
        publish_week(industry, week, follow_up=False)
    action = industry.actions.create(
        date=timezone.now().date() - timedelta(weeks=3, days=3), text="Published a guide to acne care"
    )
    action.questions.set(industry.questions.order_by("pk")[4 : 4 + AIMED_AT])
    return industry
