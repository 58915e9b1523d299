"""What a reader has chosen on a ranking page, and the links that change it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from index.models import Window
from shortlist.site.links import window_url, with_query

EVERY_BRAND, RECOMMENDED = "all", "recommended"


@dataclass(frozen=True)
class Heading:
    """A column's heading, as a link that sorts by it."""

    key: str
    url: str
    direction: str  # for aria-sort; empty unless the table is sorted by it


@dataclass(frozen=True)
class Choices:
    """The fields are the page's query parameters."""

    assistant: str
    view: str
    sort: str
    q: str

    def url(self, window: Window, **changes: str) -> str:
        """Always names the window, so that a page keeps to it when a newer one is published."""
        return with_query(window_url("ranking", window), **vars(replace(self, **changes)._normal()))

    def shown_by(self, columns: Collection[str]) -> "Choices":
        """Returns these choices without a sort by a column that the table lacks."""
        own = self._normal()
        return own if own.sort.removeprefix("-") in columns else replace(own, sort="")

    def heading(self, window: Window, key: str) -> Heading:
        order = self.sort or "rank"
        url = self.url(window, sort=f"-{key}" if order == key else key)
        if order.lstrip("-") != key:
            return Heading(key, url, "")
        lowest_first = key in ("rank", "brand", "position")
        return Heading(key, url, "ascending" if lowest_first == (order == key) else "descending")

    @property
    def hidden_fields(self) -> list[tuple[str, str]]:
        """What the filter form sends besides its text."""
        return [(name, value) for name, value in vars(self).items() if value and name != "q"]

    def _normal(self) -> "Choices":
        """The other views have one order, and an assistant's tab has no column for any assistant."""
        column = self.sort.removeprefix("-")
        if self.assistant and column == f"score-{self.assistant}" and not self.view:
            return replace(self, sort=self.sort.removesuffix(f"-{self.assistant}"))
        if self.view or (self.assistant and column.startswith("score-")):
            return replace(self, sort="")
        return self
