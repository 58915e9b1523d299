"""Merges a form with the changes that someone else saved after its page was opened.

The page carries the values that it was opened with, so each field, and each line of a box, has three versions.
"""

from typing import Any

from django import forms
from django.core import signing
from merge3 import Merge3

OPENED_WITH = "_opened_with"  # the hidden input in admin/stale_form.html


class MergingForm(forms.BaseForm):
    """Keeps both people's edits. If both changed one thing, the form is refused once, and says what changed."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        editable = [field for field in self.visible_fields() if not field.field.disabled]
        saved = {field.name: _lines(field, field.field.prepare_value(field.initial)) for field in editable}
        self.token = signing.dumps(saved, salt=OPENED_WITH, compress=True)
        self.conflicts: dict[str, str] = {}
        sent = self.data.get(self.add_prefix(OPENED_WITH))
        try:
            opened = saved if sent is None else signing.loads(sent, salt=OPENED_WITH)
        except signing.BadSignature:
            opened = {}
        self.is_stale = opened != saved
        if self.is_stale:
            self.data = self.data.copy()  # type: ignore[attr-defined]
            for field in editable:
                self._merge(field, opened.get(field.name, []), saved[field.name])

    def _merge(self, field: forms.BoundField, opened: list[str], saved: list[str]) -> None:
        if opened == saved:
            return
        typed, widget = _lines(field, field.data), field.field.widget
        is_choices = isinstance(field.field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField)
        if is_choices:
            lines, is_clean = list({*saved, *typed} - (set(opened) - (set(saved) & set(typed)))), True
        elif isinstance(widget, forms.Textarea):
            lines, is_clean = merge_lines(opened, saved, typed)
        else:
            lines, is_clean = saved if typed == opened else typed, typed in (opened, saved)
        self.data.setlist(field.html_name, lines if is_choices else ["\n".join(lines)])  # type: ignore[attr-defined]
        if not is_clean:
            labels = {str(value): label for value, label in getattr(field.field, "choices", ())}
            changes = [f"removed “{labels.get(line, line)}”" for line in opened if line not in saved]
            changes += [f"entered “{labels.get(line, line)}”" for line in saved if line not in opened]
            self.conflicts[field.name] = (
                f"Nothing was saved. After you opened the page, someone {' and '.join(changes) or 'reordered this'}."
                " Where you both made a change, yours is shown. Save again to keep it."
            )

    def full_clean(self) -> None:
        super().full_clean()
        for name, conflict in self.conflicts.items():
            self.add_error(name, conflict)


def _lines(field: forms.BoundField, value: Any) -> list[str]:
    """Write a field's value the same way, whether it came from the database or from a browser."""
    if isinstance(field.field, forms.BooleanField):
        return [str(bool(value))]
    if isinstance(value, list | tuple):
        return sorted(map(str, value))
    return [line for line in str("" if value is None else value).splitlines() if line.strip()]


def merge_lines(opened: list[str], saved: list[str], typed: list[str]) -> tuple[list[str], bool]:
    """Return the merged lines, and whether no line was changed by both. If one was, the typed version wins."""
    merged: list[Any] = []
    is_clean = True
    for kind, *versions in Merge3(opened, saved, typed).merge_groups():
        if kind != "conflict":
            merged += versions[0]
            continue
        # To the library, changes that only touch are a conflict too. Here each line stands alone.
        base, theirs, ours = map(list, versions)
        if len(base) == len(theirs) == len(ours) and not set(base) & set(theirs) & set(ours):
            for old, their, our in zip(base, theirs, ours, strict=True):
                merged.append(their if our == old else our)
                is_clean &= their == old or our in (old, their)
        else:
            is_clean &= all(line in theirs or line in ours for line in base)
            merged += [line for line in theirs if line not in base and line not in ours]
            merged += [line for line in ours if line not in base or line in theirs]
    return merged, is_clean
