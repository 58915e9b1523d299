"""Template tags for the admin's first page, menu and lists."""

import re
from typing import Any

from django import template
from django.utils.html import conditional_escape, format_html, strip_tags
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import capfirst

from shortlist.backups.status import backup_status
from shortlist.staff import dashboard, launch_steps, navigation
from shortlist.staff.base import industry_label

register = template.Library()
register.filter(industry_label)
register.simple_tag(backup_status)
register.simple_tag(dashboard.queues)
register.simple_tag(launch_steps.launch)
register.simple_tag(navigation.sections)


@register.inclusion_tag("admin/progress.html")
def progress() -> dict[str, Any]:
    return dashboard.progress()


@register.simple_tag
def labeled_cells(cells: list[SafeString], headers: list[dict[str, Any]]) -> SafeString:
    """Return a list row's cells, each with its column's name for narrow screens, which hide the header."""
    labeled = []
    for cell, header in zip(cells, headers, strict=False):
        opening = format_html('<td data-label="{}"', capfirst(strip_tags(header["text"])))
        labeled.append(opening + cell.removeprefix("<td") if cell.startswith("<td") else cell)
    return mark_safe("".join(labeled))


@register.filter
def code_spans(text: str) -> SafeString:
    """Messages are also written for the terminal, where commands and settings stand between backticks."""
    return mark_safe(re.sub("`([^`<>]+)`", r"<code>\1</code>", conditional_escape(text)))
