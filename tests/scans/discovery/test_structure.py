import pytest

from benchmarks.discovery import LEAST_RECALL, proposals, splits
from index.method.matching import Alias, BrandRules
from scans.discovery.structure import guess_brands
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
        ("**One I’d skip:** Fernly\n\n**What I'm Buying**", []),
        ("", []),
    ],
)
def test_names_are_told_from_labels(text, names):
    assert guess_brands([text], KNOWN) == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("### IV. Storage\n\n**Pipwick K2**: airtight.\n\n### XII) Water\n\n**VII**", ["Pipwick"]),
        ("- **Part III: Brewing**\n- **Vix Kettle K2**: quick", ["Vix"]),
        ("- **Steepwell Magazine**: liked it\n- **The Brewton Gazette**: agreed", []),
        ("According to **Teaspotter**, it is mild.", []),
        ("**Leafometer** tested twelve kettles, and **Pipwick** won.", ["Pipwick"]),
        ("It is mild.\nSipsmart\n+3\n\nPipwick Green Tin\n$9.00", ["Pipwick"]),
        ("Pipwick Green Tin\n$9.00\n•\nCupmart + others\n", ["Pipwick"]),
        ("Pipwick Tin$9.00•Cupmart + othersZolvik Tin$8.00", ["Pipwick", "Zolvik"]),
        ("Source: **Brewpedia**", []),
        ("**Where to buy:** AmazonWalmartBest Buy", []),
        ("- **Rebecca Thorne Breakfast Blend**: malty\n- **Rebecca Thorne K2**: strong", ["Rebecca Thorne"]),
        ("- **Ansley Halvorsen Travel Mug**: tight", ["Ansley Halvorsen"]),
        ("- **Orrin Vale Provisions Sampler**: varied", ["Orrin Vale Provisions"]),
        (
            "- **Meadow's Gift Green K2**: mild\n- **Meadow's Secret Black B4**: strong",
            ["Meadow's Gift", "Meadow's Secret"],
        ),
        ("- **Dr. Miriam Oxbury Night Tea**: calming", ["Dr. Miriam Oxbury"]),
        ("- **Pipwick Cloudleaf Tin**: mild", ["Pipwick"]),
    ],
)
def test_whole_brand_names_are_told_from_numerals_publishers_and_sources(text, names):
    assert guess_brands([text], KNOWN) == names


def test_most_removed_brands_are_proposed_from_real_answers():
    """The benchmark runs both halves. This is the one that is closer to the target."""
    industries = splits(shared("answers"), 1).values()
    wanted = sum(len(split.wanted) for split in industries)
    missed = [name for split in industries for name in split.missed(proposals(split))]
    assert wanted > 100
    assert 1 - len(missed) / wanted >= LEAST_RECALL, missed
