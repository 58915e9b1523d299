"""The admin page that previews a catalog file and then loads it."""

import base64
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from index.catalog.clients import LoadFiles
from index.catalog.loading import Load
from index.errors import UserError
from index.files.catalog import read_catalog
from index.files.records import Terms
from index.files.source import MEGABYTE
from shortlist.staff.base import page
from shortlist.staff.catalog.previews import Preview

# The preview's form carries the file, so nothing is stored until staff confirm. Django's form limit is 2.5 MB.
MAX_FILE_SIZE = int(1.5 * MEGABYTE)
PERMISSIONS = ["index.add_industry", "index.change_industry", "index.add_brand", "index.change_brand"]


class UploadForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput({"accept": ".csv,.tsv,.xlsx,.toml"}),
        help_text="CSV, XLSX or TOML, up to 1.5 MB. Brands have the columns industry, name, domain, aliases,"
        " except and strict. Questions have the columns industry and question.",
    )

    def clean_file(self) -> tuple[str, bytes]:
        file = self.cleaned_data["file"]
        if file.size > MAX_FILE_SIZE:
            raise forms.ValidationError("The file is larger than 1.5 MB. Split it, or use `shortlist load`.")
        return file.name, file.read()


def upload(model_admin: admin.ModelAdmin[Any], request: HttpRequest) -> HttpResponse:
    if not request.user.has_perms(PERMISSIONS):
        raise PermissionDenied
    form = UploadForm(request.POST, _files(request)) if request.method == "POST" else UploadForm()
    if form.is_valid():
        try:
            return _load(model_admin, request, *form.cleaned_data["file"])
        except UserError as error:
            form.add_error("file", str(error).splitlines())
    return page(
        model_admin,
        request,
        "admin/confirm.html",
        title="Upload a catalog file",
        lines=[
            "Brands, aliases and exceptions are added, never removed. The file’s questions replace"
            " the industry’s current ones."
        ],
        form=form,
        button="Preview",
        step="preview",
    )


def _files(request: HttpRequest) -> Any:
    if "content" not in request.POST:
        return request.FILES
    try:
        content = base64.urlsafe_b64decode(request.POST.get("content", ""))
    except ValueError:
        return {}
    return {"file": SimpleUploadedFile("upload", content)}


def _load(
    model_admin: admin.ModelAdmin[Any], request: HttpRequest, name: str, content: bytes
) -> HttpResponse:
    name = request.POST.get("name", name)
    preview = Preview(request)
    with tempfile.TemporaryDirectory() as folder:
        # The readers need a path. We choose it, and show the uploaded file's name in its place in messages.
        path = Path(folder, "upload.toml" if name.lower().endswith(".toml") else "upload")
        path.write_bytes(content)
        try:
            catalog = read_catalog([path])
        except UserError as error:
            raise UserError(str(error).replace(str(path), name)) from None
    records: list[list[Any]] = [catalog.private]
    for part in (catalog, *(file.rows for file in catalog.private)):
        records += [part.industries, part.questions, part.brands]
    for rows in records:
        rows[:] = [replace(row, where=row.where.replace(str(path), name)) for row in rows]
    catalog.warnings = [warning.replace(str(path), name) for warning in catalog.warnings]
    sets_cost = any(file.terms != Terms(file.terms.client) for file in catalog.private)
    if sets_cost and not request.user.has_perm("scans.spend"):
        raise UserError(
            "The file sets a panel, cadence or budget, which needs the permission to spend money."
        )
    outcome = preview.attempt(LoadFiles(Load(catalog), catalog.private))
    counts = [f"{change.capitalize()}: {number}." for change, number in (+outcome.counts).items()]
    summary = " ".join(counts) or "The catalog already has everything in this file."
    if outcome.saved:
        messages.success(request, f"Loaded {name}. {summary}")
        return HttpResponseRedirect(reverse("admin:index_industry_changelist"))
    return preview.page(
        model_admin,
        outcome,
        title=f"Load {name}?",
        button="Load",
        lines=[f"Industries in the file: {', '.join(map(str, outcome.industries))}.", summary],
        carried=[("name", name), ("content", base64.urlsafe_b64encode(content).decode())],
    )
