"""What goes into the site check, and what comes out."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Kind = Literal["", "store", "software"]
Result = Literal["pass", "weak", "fail", "skipped"]


@dataclass(frozen=True)
class Site:
    domain: str
    name: str = ""
    kind: Kind = ""  # empty: worked out from the homepage
    platforms: tuple[str, ...] = ()  # such as Shopify; empty: those that the site mentions
    packages: tuple[str, ...] = ()  # npm names that are known to be the product's
    category: str = ""  # what is searched for in the WordPress directory
    list_pages: bool = False  # whether a store's report should list its products and collections


@dataclass(frozen=True)
class Check:
    id: str
    result: Result
    evidence: str  # may quote the site, so it is untrusted text
    fix: str  # empty for a pass, and for a skipped check that needs nothing done


@dataclass(frozen=True)
class StorePage:
    """A product or collection, as the store describes it. All of it is untrusted text."""

    kind: Literal["product", "collection"]
    url: str
    title: str
    labels: str = ""  # its type and tags
    description: str = ""
    prices: tuple[str, ...] = ()


@dataclass(frozen=True)
class PageList:
    pages: tuple[StorePage, ...] = ()
    is_whole: bool = False  # these are all that the store lists
    cause: str = ""  # why none could be listed


@dataclass(frozen=True)
class SiteReport:
    domain: str
    kind: Kind  # empty only if none was given and the homepage could not be read
    checks: tuple[Check, ...]
    kind_evidence: str = ""  # how the kind was worked out; empty if it was given
    page_list: PageList | None = None  # only with `Site.list_pages`

    @property
    def passed(self) -> int:
        return sum(check.result == "pass" for check in self.checks)

    @property
    def checks_run(self) -> int:
        return sum(check.result != "skipped" for check in self.checks)

    def as_data(self) -> dict[str, Any]:
        return {
            "domain": self.domain,
            "kind": self.kind,
            "kind_evidence": self.kind_evidence,
            "passed": self.passed,
            "counted": self.checks_run,
            "checks": [asdict(check) for check in self.checks],
        }


@dataclass(frozen=True)
class Grade:
    """What one check found."""

    result: Literal["pass", "weak", "fail"]
    evidence: str
    fix: str = ""


class SkipError(Exception):
    """A check does not apply, or something that it needs is unavailable."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.fix = fix


class UnavailableError(SkipError):
    """A page or service gave no usable answer, which says nothing about what it holds."""

    def __init__(self, cause: str, fix: str = "Run the check again later.") -> None:
        super().__init__(cause, fix)
