"""Records who changed what, with old and new values, in Django's admin log.

Changes made by commands and background jobs are recorded too. Raw SQL is not.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model, TextField
from django.db.models.functions import Cast
from django.db.models.signals import m2m_changed, post_delete, post_save, pre_save
from django.utils.text import capfirst

from index.models import Alias, Assistant, Brand, ConfirmedPhrase, ExceptionPhrase, Industry, Listing
from index.models.recorded import updated

# Every entry in Django's log needs an account. This one cannot log in, and no form accepts its name.
NOBODY = "(command or job)"
# Changes to these models are logged under their brand.
PARTS: tuple[type[Model], ...] = (Alias, ExceptionPhrase, Listing, ConfirmedPhrase)
RECORDED: tuple[type[Model], ...] = (Brand, Industry, Assistant, User, *PARTS)
BLANKED = "A deleted client"
_IGNORED_FIELDS = {"id", "brand", "password", "last_login", "date_joined"}

_current_user: ContextVar[Callable[[], int | None]] = ContextVar("current_user", default=lambda: None)


@contextmanager
def acting_as(get_user_id: Callable[[], int | None]) -> Iterator[None]:
    """Credits the changes made inside the block to a user, who is looked up only if something changes."""
    token = _current_user.set(get_user_id)
    try:
        yield
    finally:
        _current_user.reset(token)


def note(subject: Model, message: str, action: int = CHANGE) -> None:
    """Add a log entry for `subject`, credited to the current request's user if there is one."""
    user = _current_user.get()()
    if not user and action == ADDITION and isinstance(subject, User):  # as by createsuperuser
        user, message = subject.pk, f"{message} This was done outside the admin."
    LogEntry.objects.create(
        user_id=user or _system_user().pk,
        content_type=ContentType.objects.get_for_model(subject),
        object_id=str(subject.pk),
        object_repr=str(subject)[:200],
        action_flag=action,
        change_message=message,
    )


@contextmanager
def blanking_deleted() -> Iterator[None]:
    """Blank the entries about the rows that the block deletes. Their times stay, which tell backups apart."""
    before = _entries_without_subject()
    yield
    entries = LogEntry.objects.filter(pk__in=_entries_without_subject() - before)
    entries.update(object_id=None, object_repr=BLANKED, change_message="")


def _entries_without_subject() -> set[int]:
    found: set[int] = set()
    for kind in ContentType.objects.filter(pk__in=LogEntry.objects.values("content_type")):
        if model := kind.model_class():
            keys = model._base_manager.values_list(Cast("pk", TextField()))
            entries = LogEntry.objects.filter(content_type=kind).exclude(object_id__in=keys)
            found.update(entries.values_list("pk", flat=True))
    return found


def hand_over(deleted: Model, *, client_id: int) -> None:
    """Move a deleted row's entries to its client's history, where deleting the client will find them."""
    kind, industry = ContentType.objects.get_for_model(deleted), ContentType.objects.get_for_model(Industry)
    entries = LogEntry.objects.filter(content_type=kind, object_id=str(deleted.pk))
    entries.update(content_type=industry, object_id=str(client_id))


def _system_user() -> User:
    return User.objects.get_or_create(username=NOBODY, defaults={"is_active": False, "password": "!"})[0]


def connect() -> None:
    for model in RECORDED:
        pre_save.connect(_saving, sender=model)
        post_save.connect(_saved, sender=model)
        post_delete.connect(_deleted, sender=model)
        updated.connect(_changed, sender=model)
    for relation in (User.groups, User.user_permissions):
        m2m_changed.connect(_granted, sender=relation.through)


def _values(row: Model) -> dict[str, str]:
    values = {}
    for field in row._meta.concrete_fields:
        if field.editable and field.name not in _IGNORED_FIELDS:
            value = getattr(row, field.name)
            value = dict(field.flatchoices).get(value, value)
            if isinstance(value, bool):
                values[str(field.verbose_name)] = "yes" if value else "no"
            else:
                values[str(field.verbose_name)] = "empty" if value in (None, "") else f"“{value}”"
    return values


def _describe(row: Model) -> str:
    return "; ".join(f"{name}: {value}" for name, value in _values(row).items() if value != "empty")


def _saving(sender: type[Model], instance: Any, **kwargs: Any) -> None:
    instance._before = sender._base_manager.filter(pk=instance.pk).first() if instance.pk else None


def _saved(sender: type[Model], instance: Any, raw: bool, **kwargs: Any) -> None:
    if raw or getattr(instance, "username", "") == NOBODY:
        return
    if instance._before:
        # Reload the row, because save(update_fields=…) may have written only some fields.
        _changed(sender, instance._before, sender._base_manager.get(pk=instance.pk))
    elif sender in PARTS:
        note(instance.brand, f"{capfirst(sender._meta.verbose_name)} added ({_describe(instance)}).")
    else:
        note(instance, f"Added ({_describe(instance)}).", ADDITION)


def _changed(sender: type[Model], before: Any, after: Any, **kwargs: Any) -> None:
    old = _values(before)
    changes = "; ".join(
        f"{name}: {old[name]} → {new}" for name, new in _values(after).items() if old[name] != new
    )
    if changes and sender in PARTS:
        note(after.brand, f"{capfirst(sender._meta.verbose_name)} “{before}” changed ({changes}).")
    elif changes:
        note(after, f"{capfirst(changes)}.")


def _deleted(sender: type[Model], instance: Any, origin: Any, **kwargs: Any) -> None:
    if sender not in PARTS:
        note(instance, f"Deleted ({_describe(instance)}).", DELETION)
        if owner := getattr(instance, "owner_id", None):
            hand_over(instance, client_id=owner)
    elif getattr(origin, "model", type(origin)) is sender:  # skip cascading deletes
        note(instance.brand, f"{capfirst(sender._meta.verbose_name)} removed ({_describe(instance)}).")


def _granted(
    instance: Model, action: str, model: type[Model], pk_set: set[int] | None, **kwargs: Any
) -> None:
    if action in ("post_add", "post_remove") and pk_set:
        names = ", ".join(f"“{related}”" for related in model._base_manager.filter(pk__in=pk_set))
        verb = "added" if action == "post_add" else "removed"
        note(instance, f"{capfirst(model._meta.verbose_name_plural)} {verb}: {names}.")
