from importlib import import_module

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import pre_migrate


class ShortlistConfig(AppConfig):
    name = "shortlist"

    def ready(self) -> None:
        from shortlist import database, wiring  # they need the models

        wiring.connect()
        pre_migrate.connect(database.prepare_to_migrate, sender=self)
        if settings.REDIS_URL:
            import_module("shortlist.celery")  # slow to import, and only needed with a broker
