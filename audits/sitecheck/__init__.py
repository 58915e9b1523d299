"""The site check: how well a product's site and listings serve assistants. It needs no database."""

from audits.sitecheck.reports import Check, Site, SiteReport
from audits.sitecheck.running import TIME_LIMIT, check_sites
from audits.sitecheck.table import CHECKS, SOFTWARE_ONLY

__all__ = ["CHECKS", "SOFTWARE_ONLY", "TIME_LIMIT", "Check", "Site", "SiteReport", "check_sites"]
