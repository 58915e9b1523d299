"""A small roster with a name of each kind. Every text matched against it is synthetic."""

from index.method.matching import Alias, BrandRules, Matcher


def brand(name, *aliases, exceptions=()):
    return BrandRules(name, tuple(map(Alias, (name, *aliases))), exceptions)


NAMES = """Fernly|Mossvale|PureLeafy|Quill|Thistle|Thistle Bakery|Well|Oaken Goods|Dr. Loam|Wren & Alder|Fern+
Norby's|Gröna|Sørvik|Weißdorn|La Côte-Vire|L'Orvane|Out Loud|Kind/of|o.w.l.|J.Marl|Kibble.com|ZB1|Marlows' End
Salt + Slate|Ёлка|花西子|हिमालय"""
BRANDS = [
    *(brand(name) for name in NAMES.replace("\n", "|").split("|")),
    brand("Acorn", "Acorn Labs", exceptions=("Acorn squash", "Roasted Acorn")),
]
MATCHER = Matcher(BRANDS)


def named(text):
    """The brands that `text` mentions, in order and separated by |."""
    return "|".join(match.brand for match in MATCHER.mentions(text))
