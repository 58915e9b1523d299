from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate, pre_migrate

from index.integrity import guards


def fill_derived_tables(**kwargs: Any) -> None:
    """Runs after migrating, so that an upgraded or restored database has search and quick findings at once."""
    from index.findings.storing import store_latest  # they need the models
    from index.search.indexing import index_missing

    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return  # the tables are not yet those of the models
    index_missing()
    store_latest()


class IndexConfig(AppConfig):
    name = "index"

    def ready(self) -> None:
        from index.integrity import (
            history,  # they need the models
            permissions,  # they need the models
        )

        history.connect()
        post_migrate.connect(permissions.update_editors, sender=self)
        pre_migrate.connect(guards.remove, sender=self)
        post_migrate.connect(guards.install, sender=self)
        post_migrate.connect(fill_derived_tables, sender=self)
