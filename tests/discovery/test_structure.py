import pytest

from benchmarks.discovery import LEAST_RECALL, proposals, splits
from discovery.structure import guess_brands
from index.method.matching import Alias, BrandRules
from tests.data import shared

KNOWN = [BrandRules("fernly", (Alias("Fernly"),))]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1. **Pipwick Morning Blend 200**\n   * **Price:** $12\n   * **Best for:** mornings", ["Pipwick"]),
        ("### Best overall: Café Solvéra Roasters\n\nA small café.", ["Café Solvéra Roasters"]),
        ("| Brand | Why |\n|---|---|\n| Wrenfield & Moss | Smooth |", ["Wrenfield & Moss"]),
        (
            "Top picks: Pipwick K2: It is smooth.Heron Tea Tin$12.004.7(88)Heron Sampler$9.00",
            ["Pipwick", "Heron"],
        ),
        ("People like Fernly, Pipwick and others.", ["Pipwick"]),
        ("- **Fernly Cloudleaf**: good\n- **Wirecutter**: agrees\n- **Eco-Friendly**: yes", []),
        ("- **Caffeine**: low\n\nIt has little caffeine.", []),
        ("Good tea.\n\n## Sources\n\n- [Pipwick](https://pipwick.example/)", []),
        ("", []),
    ],
)
def test_names_are_told_from_labels(text, names):
    assert guess_brands([text], KNOWN) == names


@pytest.mark.parametrize("half", [0, 1])
def test_most_removed_brands_are_proposed_from_real_answers(half):
    industries = splits(shared("answers"), half).values()
    wanted = sum(len(split.wanted()) for split in industries)
    missed = [name for split in industries for name in split.missed(proposals(split))]
    assert wanted > 100
    assert 1 - len(missed) / wanted >= LEAST_RECALL, missed
