from django.conf import settings
from django.contrib import admin

from index.admin import assistants, brands, industries, people, windows

__all__ = ["assistants", "brands", "industries", "people", "windows"]

admin.site.index_title = "What needs attention"

admin.site.site_header = admin.site.site_title = settings.SITE_NAME + (
    " (simulated)" if settings.SIMULATED else ""
)
