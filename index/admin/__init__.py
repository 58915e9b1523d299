from django.conf import settings
from django.contrib import admin

from index.admin import assistants, brands, industries, windows

__all__ = ["assistants", "brands", "industries", "windows"]

admin.site.site_header = admin.site.site_title = settings.SITE_NAME + (
    " (simulated)" if settings.SIMULATED else ""
)
