"""The subject of an audit: the product, its competitors and the other brands in its industry."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

from index.method.matching import Alias, BrandRules, Matcher
from index.method.names import fold, is_case_sensitive


@dataclass(frozen=True)
class Entrant:
    """A product that answers may name, with the rules for recognizing it."""

    name: str
    aliases: tuple[Alias, ...]  # the name first
    exceptions: tuple[str, ...] = ()
    domain: str = ""
    packages: tuple[str, ...] = ()

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        aliases = tuple(Alias(**alias) for alias in data["aliases"])
        return cls(data["name"], aliases, tuple(data["exceptions"]), data["domain"], tuple(data["packages"]))

    def rules(self) -> BrandRules:
        return BrandRules(self.name, self.aliases, self.exceptions)


@dataclass(frozen=True)
class Subject:
    product: Entrant
    kind: str
    category: str
    platforms: tuple[str, ...] = ()
    competitors: tuple[Entrant, ...] = ()
    others: tuple[Entrant, ...] = ()  # the rest of its industry, for a brand of the index

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        competitors, others = (tuple(map(Entrant.from_data, data[key])) for key in ("competitors", "others"))
        product = Entrant.from_data(data["product"])
        return cls(product, data["kind"], data["category"], tuple(data["platforms"]), competitors, others)

    def as_data(self) -> dict[str, Any]:
        return asdict(self)

    @cached_property
    def entrants(self) -> dict[str, Entrant]:
        return {product.name: product for product in (self.product, *self.competitors, *self.others)}

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(entrant.rules() for entrant in self.entrants.values())

    def named_in(self, text: str) -> list[str]:
        return [match.brand for match in self.matcher.mentions(text)]

    def spelling_of(self, name: str) -> str:
        """Return the entrant's name if `name` refers to one, even with a plan or model added, else `name`."""
        for entrant in self.entrants.values():
            if any(fold(alias.text) == fold(name) for alias in entrant.aliases):
                return entrant.name
        for match in self.matcher.mentions(name):
            # "Hero Pro" is Hero, but "Pizza Hero" is a different product.
            if match.start == 0 or not is_case_sensitive(match.text):
                return match.brand
        return name
