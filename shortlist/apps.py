from importlib import import_module

from django.apps import AppConfig
from django.conf import settings


class ShortlistConfig(AppConfig):
    name = "shortlist"

    def ready(self) -> None:
        from shortlist import wiring  # it needs the models

        wiring.connect()
        if settings.REDIS_URL:
            import_module("shortlist.celery")  # slow to import, and only needed with a broker
