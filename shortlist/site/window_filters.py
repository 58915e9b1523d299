"""Reads the filters of a window's page from its query string."""

from collections.abc import Collection, Sequence

from django.http import HttpRequest

from index.catalog.lookup import survivor
from index.models import Answer, Brand, PanelMember, Question, RosterEntry, Window
from index.sources.recent import ids_of
from shortlist.site.page import Missing, parameter


class WindowFilters:
    """The date picker carries filters to windows where they may not apply.

    So a value that another of the industry's windows has is set aside, and `notices` says why. A value that
    none has is a 404.
    """

    def __init__(self, request: HttpRequest, window: Window) -> None:
        self.request, self.window = request, window
        self.published = window.industry.windows.on_record()
        self.notices: list[str] = []

    def assistant(self, panel: Sequence[PanelMember]) -> PanelMember | None:
        slug = parameter(self.request, "assistant")
        member = next((member for member in panel if member.slug == slug), None)
        if slug and not member:
            if not (other := PanelMember.objects.filter(window__in=self.published, slug=slug).last()):
                raise Missing("This page has no such assistant.")
            self.notices.append(
                f"{other.name} was not asked for this ranking, so this shows every assistant."
            )
        return member

    def brand(self, name: str = "brand") -> RosterEntry | None:
        """Returns the brand's entry or, across a merge, that of the brand it is now one with."""
        if not (slug := parameter(self.request, name)):
            return None
        roster = self.window.roster.select_related("brand")
        if entry := roster.filter(slug=slug).first():
            return entry
        brand = Brand.objects.filter(slug=slug).first()
        own = ids_of(brand) if brand else set()
        if not brand or not RosterEntry.objects.filter(window__in=self.published, brand__in=own).exists():
            raise Missing("This ranking has no such brand.")
        entry = roster.filter(brand__in=own).order_by("-result__mentions", "pk").first()
        if not entry:
            self.notices.append(f"We did not track {brand.name} in this ranking, so that filter is off.")
        elif entry.brand == survivor(brand):
            self.notices.append(f"{brand.name} was merged into {entry.name}, so this shows {entry.name}.")
        else:
            self.notices.append(f"This shows {entry.name}, which was later merged with {brand.name}.")
        return entry

    def question(self, asked: Collection[str]) -> str:
        """Returns the question's id, as text."""
        wanted = parameter(self.request, "question")
        if not wanted or wanted in asked:
            return wanted
        ever = Question.objects.filter(items__question_set__windows__in=self.published).distinct()
        if not (other := next((member for member in ever if str(member.pk) == wanted), None)):
            raise Missing("This page has no such question.")
        if respelled := {str(spelling.pk) for spelling in other.spellings()}.intersection(asked):
            return respelled.pop()
        self.notices.append(f"“{other.text}” was not asked for this ranking, so this shows every question.")
        return ""

    def source(self, cited: Collection[str]) -> str:
        """Returns a cited site. One that only other windows cite stays on, since no answers is a true result."""
        wanted = parameter(self.request, "source")
        if wanted and wanted not in cited:
            public = Answer.objects.filter(window__in=self.published, member__assistant__public=True)
            if "." not in wanted or not public.filter(citations__icontains=f'{wanted}"').exists():
                raise Missing("This page has no such source.")
        return wanted
