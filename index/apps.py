from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from index.integrity import guards


class IndexConfig(AppConfig):
    name = "index"

    def ready(self) -> None:
        from index.integrity import (
            history,  # they need the models
            permissions,  # they need the models
        )
        from index.search.indexing import index_missing

        history.connect()
        post_migrate.connect(permissions.update_editors, sender=self)
        pre_migrate.connect(guards.remove, sender=self)
        post_migrate.connect(guards.install, sender=self)
        post_migrate.connect(index_missing, sender=self)
