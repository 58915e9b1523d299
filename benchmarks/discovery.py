"""How many brands discovery finds without a model, on real answers, with every second brand off the roster.

Run `python -m benchmarks.discovery`, with `--top` to list each industry's first proposals. It exits with 1 if
the target is missed.
"""

import csv
import json
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from index.method.matching import Alias, BrandRules, Matcher
from index.method.names import fold, parse
from scans.discovery.names import key_of, locate, most_common
from scans.discovery.structure import guess_brands
from tests.data import ROOT

LEAST_RECALL = 0.85
TOP = 20


@dataclass
class Split:
    """One industry, with half of its brands removed."""

    kept: list[BrandRules]
    removed: list[BrandRules]
    answers: list[dict[str, str]] = field(default_factory=list)

    @cached_property
    def wanted(self) -> list[BrandRules]:
        """The removed brands that two or more answers name."""
        matcher = Matcher([*self.kept, *self.removed])
        named = Counter(match.brand for answer in self.answers for match in matcher.mentions(answer["text"]))
        return [brand for brand in self.removed if named[brand.slug] >= 2]

    def missed(self, proposals: list[str]) -> list[str]:
        """Return the removed brands whose name and aliases match no proposal."""
        folded = set(map(fold, proposals))
        return [b.slug for b in self.wanted if not any(fold(alias.text) in folded for alias in b.aliases)]

    def cut_off(self, proposals: list[str]) -> list[str]:
        """Return the proposals that are only the first words of a removed brand's name."""
        names = {parse(alias.text).words for brand in self.removed for alias in brand.aliases}
        beginnings = {words[:count] for words in names for count in range(1, len(words))} - names
        return [name for name in proposals if parse(name).words in beginnings]


def splits(folder: Path, half: int) -> dict[str, Split]:
    brands: dict[str, dict[str, BrandRules]] = defaultdict(dict)
    for row in csv.DictReader((folder / "brands.csv").read_text("utf-8").splitlines()):
        names = [row["name"], *filter(None, row["aliases"].split("|"))]
        brands[row["industry"]].setdefault(
            fold(row["name"]), BrandRules(row["name"], tuple(map(Alias, names)))
        )
    found = {
        industry: Split(kept=listed[1 - half :: 2], removed=listed[half::2])
        for industry, by_name in brands.items()
        for listed in [list(by_name.values())]
    }
    for line in filter(None, (folder / "answers.jsonl").read_text("utf-8").split("\n")):
        answer = json.loads(line)
        found[answer["industry"]].answers.append(answer)
    return found


def proposals(split: Split) -> list[str]:
    """Read each run as its own window, and return the proposed names, most often named first."""
    names: dict[str, str] = {}
    named: Counter[str] = Counter()
    for run in sorted({answer["run"] for answer in split.answers}):
        answers = [answer for answer in split.answers if answer["run"] == run]
        texts = [answer["text"] for answer in answers]
        guesses = guess_brands(texts, split.kept, [answer["question"] for answer in answers])
        for matches in locate(guesses, split.kept, texts).values():
            name = most_common(match.text for match in matches.values())
            names.setdefault(key_of(name), name)
            named[key_of(name)] += len(matches)
    return [names[key] for key in sorted(names, key=lambda key: (-named[key], key))]


def main() -> int:
    recalls = []
    for half in (0, 1):
        wanted, missed, cut_off = 0, [], []
        for industry, split in splits(ROOT / "answers", half).items():
            queue = proposals(split)
            wanted += len(split.wanted)
            missed += split.missed(queue)
            cut_off += split.cut_off(queue)
            if "--top" in sys.argv:
                print(f"{industry}: {'; '.join(queue[:TOP])}")
        recalls.append(1 - len(missed) / wanted)
        print(f"Half {half + 1}: {wanted - len(missed)} of {wanted}, {recalls[-1]:.1%}")
        print(f"  Missed: {', '.join(missed)}")
        print(f"  Cut off ({len(cut_off)}): {', '.join(cut_off)}")
    return int(min(recalls) < LEAST_RECALL)


if __name__ == "__main__":
    sys.exit(main())
