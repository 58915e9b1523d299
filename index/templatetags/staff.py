"""Tags of the admin's first page."""

from typing import Any

from django import template

from index.admin import attention

register = template.Library()
register.simple_tag(attention.queues)


@register.inclusion_tag("admin/progress.html")
def progress() -> dict[str, Any]:
    return attention.progress()
