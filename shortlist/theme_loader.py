"""Loads a theme's templates, which a publisher's editor may not have saved as plain UTF-8."""

from pathlib import Path

from django.template import Origin, TemplateDoesNotExist
from django.template.loaders import filesystem

from shortlist.theme import read_text


class Loader(filesystem.Loader):
    def get_contents(self, origin: Origin) -> str:
        try:
            return read_text(Path(origin.name))
        except FileNotFoundError:
            raise TemplateDoesNotExist(origin) from None
