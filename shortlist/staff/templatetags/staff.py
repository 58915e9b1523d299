"""Tags of the admin's first page."""

from typing import Any

from django import template

from shortlist.staff import dashboard

register = template.Library()
register.simple_tag(dashboard.queues)


@register.inclusion_tag("admin/progress.html")
def progress() -> dict[str, Any]:
    return dashboard.progress()
