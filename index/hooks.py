"""Lets a higher app act on an event of a lower one, which may not import it. settings.HOOKS lists them."""

from django.conf import settings
from django.utils.module_loading import import_string


def run_hooks(event: str, **facts: object) -> None:
    """They run inside the caller's transaction, if it has one."""
    for path in settings.HOOKS.get(event, ()):
        import_string(path)(**facts)
