from django.conf import settings

from index.catalog.catalog_rules import get_industry
from index.catalog.changes import change_catalog
from index.catalog.clients import ReplaceLink
from index.errors import UserError
from index.models import Industry, audience
from shortlist.backups import automatic


def get_private(text: str) -> Industry:
    industry = get_industry(text)
    if not industry.private:
        raise UserError(f"{industry} is public. This is for private industries, which `load --private` adds.")
    return industry


def url(industry: Industry) -> str:
    return f"{settings.SITE_URL}{audience.PREFIX}{industry.secret}/"


def replace(industry: Industry) -> Industry:
    with audience.of(industry):
        industry = change_catalog(ReplaceLink(industry)).industries[0]
    automatic.record_retractions()
    return industry
