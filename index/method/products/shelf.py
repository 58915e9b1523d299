"""One store's products, indexed so that a look-up costs about the same in a store of any size."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote, urlsplit

from index.method.english import is_ordinary
from index.method.products.feed import Product, stem_of
from index.method.products.terms import (
    AUDIENCES,
    CATEGORIES,
    COLORS,
    CONNECTORS,
    EDITIONS,
    PARTS,
    Term,
    terms_of,
)

_MAY_BE_ADDED = CATEGORIES | COLORS | AUDIENCES
_MAY_BE_LEFT_OUT = CATEGORIES | AUDIENCES
_ANOTHER_PRODUCT = PARTS | EDITIONS


@dataclass(frozen=True, eq=False)
class _Title:
    product: Product
    first: str
    words: frozenset[str]
    measures: frozenset[str]


class Shelf:
    """`names` are the brand's own, which a title may repeat. A feed that was cut short is not `complete`."""

    def __init__(
        self, products: Iterable[Product], names: Sequence[str], *, currency: str = "", complete: bool = True
    ) -> None:
        self.currency, self.complete = currency, complete
        self._brand = frozenset(term.key for term in terms_of(names[0])) | CONNECTORS
        self._names = [[term.key for term in terms_of(name)] for name in names]
        self._by_word: dict[str, set[_Title]] = defaultdict(set)
        self._by_handle: dict[str, Product] = {}
        self._by_variant: dict[int, Product] = {}
        self._by_stem: dict[str, list[Product]] = defaultdict(list)
        for product in products:
            self._by_handle |= dict.fromkeys(map(str.casefold, product["handles"]), product)
            self._by_variant |= dict.fromkeys(product["variants"], product)
            self._by_stem[stem_of(product["title"])].append(product)
            words, measures = self._split(terms_of(product["title"]))
            if words and not self.is_resold(product):
                title = _Title(product, words[0], frozenset(words), measures)
                for word in words:
                    self._by_word[word].add(title)

    def is_resold(self, product: Product) -> bool:
        """Whether another maker is its vendor and opens its title. A vendor alone can be a slogan."""
        if not (product["vendor"] and product["title"].casefold().startswith(product["vendor"].casefold())):
            return False
        vendor = "".join(term.key for term in terms_of(product["vendor"]))
        return not any(name in vendor or vendor in name for name in map("".join, self._names))

    def has_word(self, key: str) -> bool:
        return key in self._by_word

    def relatives(self, product: Product) -> list[Product]:
        """The product, and any that may be the same one in a color or flavor that we don't recognize."""
        return self._by_stem[stem_of(product["title"])]

    def by_link(self, url: str) -> Product | None:
        """A variant decides before a handle, which can be left over from another product."""
        parts = urlsplit(url)
        variant = parse_qs(parts.query).get("variant", [""])[0]
        if variant.isdecimal() and len(variant) < 20 and int(variant) in self._by_variant:
            return self._by_variant[int(variant)]
        handle = parts.path.rpartition("/products/")[2].rstrip("/")
        return self._by_handle.get(unquote(handle).casefold())

    def by_name(self, terms: Sequence[Term], *, whole: bool = False) -> Product | None:
        """Return the one product that these words name. With `whole`, no word of its title may be left out."""
        words, measures = self._split(terms)
        named = frozenset(words)
        needed = named - _MAY_BE_ADDED or named - COLORS - AUDIENCES
        if not needed or not (having := sorted((self._by_word.get(word, set()) for word in needed), key=len)):
            return None
        titles = [
            title
            for title in having[0].intersection(*having[1:])
            if not (measures and title.measures and measures.isdisjoint(title.measures))
            and not _contradicts(named, title.words)
        ]
        if spelled_out := [title for title in titles if title.words <= named]:
            longest = max(len(title.words) for title in spelled_out)
            titles = [title for title in spelled_out if len(title.words) == longest]
        elif whole or named <= _MAY_BE_ADDED | _ANOTHER_PRODUCT:
            return None
        else:
            titles = [title for title in titles if (title.words - named).isdisjoint(_ANOTHER_PRODUCT)]
            if len(titles) == 1 and not _is_short_for(named, titles[0]):
                return None
        return titles[0].product if len(titles) == 1 else None

    def _split(self, terms: Sequence[Term]) -> tuple[list[str], frozenset[str]]:
        """Return the words that tell products apart, and the sizes."""
        keys = [term.key for term in terms if not term.is_measure]
        for name in sorted(self._names, key=len, reverse=True):
            if keys[: len(name)] == name:
                keys = keys[len(name) :]
        words = [key for key in keys if key not in self._brand]
        return words, frozenset(term.key for term in terms if term.is_measure)


def _contradicts(named: frozenset[str], title: frozenset[str]) -> bool:
    """Whether each says something that the other does not: a shampoo and a conditioner, or men's and women's."""
    return any((named - title) & kind and (title - named) & kind for kind in (CATEGORIES, AUDIENCES, COLORS))


def _is_short_for(named: frozenset[str], title: _Title) -> bool:
    """Whether the name leaves out only the kind of product, or opens as the title does and is distinctive."""
    left_out = title.words - named - _MAY_BE_LEFT_OUT
    is_distinctive = title.first in named and (len(named) > 1 or not is_ordinary(title.first))
    return not left_out or (is_distinctive and all(map(str.isalpha, left_out)))
