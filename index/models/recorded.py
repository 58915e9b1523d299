from typing import Any, TypeVar

from django.db import models, transaction
from django.dispatch import Signal

M = TypeVar("M", bound=models.Model)
updating = Signal()  # sent first, with the `rows`
updated = Signal()  # sent with the row `before` and `after`


class RecordedQuerySet(models.QuerySet[M]):
    """Django's `update` sends no signal, so index.integrity.history would miss it."""

    def update(self, **values: Any) -> int:
        updating.send(self.model, rows=self)
        if not any(getattr(self.model._meta.get_field(name), "editable", False) for name in values):
            return super().update(**values)
        with transaction.atomic():
            before = {row.pk: row for row in self.all()}
            count = super().update(**values)
            for row in self.model._base_manager.filter(pk__in=before):
                updated.send(self.model, before=before[row.pk], after=row)
        return count
