from importlib import import_module

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import pre_migrate


class ShortlistConfig(AppConfig):
    name = "shortlist"

    def ready(self) -> None:
        from index.catalog import changes  # these all need the models
        from scans.discovery import review
        from shortlist import database, wiring

        wiring.connect()
        changes.catalog_changed.handlers = [review.settle_queues]
        pre_migrate.connect(database.prepare_to_migrate, sender=self)
        if settings.REDIS_URL:
            import_module("shortlist.celery")  # slow to import, and only needed with a broker
