"""Registers every admin page. Django imports this module by its name."""

# ruff: noqa: F401

from django.conf import settings
from django.contrib import admin

from shortlist.staff import accounts, blind_samples, corrections, stability, tracking
from shortlist.staff.audits import audits, coding, pick_checks, products, requests
from shortlist.staff.catalog import brands, industries, site_labels, stores
from shortlist.staff.clients import clients
from shortlist.staff.discovery import candidates, drafts, runs
from shortlist.staff.scans import alerts, assistants, calls, windows

admin.site.index_title = "What needs attention"
admin.site.site_header = admin.site.site_title = settings.SITE_NAME + (
    " (simulated)" if settings.SIMULATED else ""
)
