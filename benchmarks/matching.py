"""The matcher's speed on real answers: against regular expressions and version 1, and as the roster grows.

Run `python -m benchmarks.matching`. It exits with 1 if a target is missed.
"""

import csv
import json
import random
import re
import statistics
import sys
import time
from collections.abc import Callable

from index.method.matching import MATCHER_VERSION, Alias, BrandRules, Matcher
from index.method.names import fold
from tests.data import ROOT

ROUNDS = 5
LEAST_SPEED_UP = 5.0
MOST_SLOWDOWN = 1.3
STRICT = ("On", "Wellness", "July", "Supply", "Pattern")

Finder = Callable[[str], int]  # how many brands an answer names


def with_matcher(names: list[str], version: int = MATCHER_VERSION, strict: tuple[str, ...] = ()) -> Finder:
    aliases = [*map(Alias, names), *(Alias(name, strict=True) for name in strict)]
    matcher = Matcher((BrandRules(alias.text, (alias,)) for alias in aliases), version=version)
    return lambda text: len(matcher.mentions(text))


def with_regexes(names: list[str]) -> Finder:
    patterns = [re.compile(rf"\b{re.escape(name)}\b", re.IGNORECASE) for name in names]
    return lambda text: sum(pattern.search(text) is not None for pattern in patterns)


def padded(names: list[str], size: int, texts: list[str], rng: random.Random) -> list[str]:
    """The real names, then invented ones. Every other starts with a word of the answers, which costs more."""
    words = sorted({word.title() for text in texts for word in re.findall(r"\b[a-z]{3,}\b", text)})
    roster = dict.fromkeys(names)
    while len(roster) < size:
        invented = "".join(rng.choice("bdfklmnprstvz") + rng.choice("aeiou") for _ in range(4)).title()
        roster[f"{rng.choice(words)} {invented}" if len(roster) % 2 else invented] = None
    return list(roster)


def race(finders: dict[str, Finder], texts: list[str]) -> list[float]:
    """Each finder's median CPU seconds over all the answers. They take turns, to share the noise."""
    seconds: dict[str, list[float]] = {label: [] for label in finders}
    found = {}
    for _ in range(ROUNDS):
        for label, find in finders.items():
            start = time.process_time()
            found[label] = sum(map(find, texts))
            seconds[label].append(time.process_time() - start)
    for label, times in seconds.items():
        print(f"{label:<28}{statistics.median(times):7.3f} s{found[label]:7,} mentions")
    return [statistics.median(times) for times in seconds.values()]


def main() -> int:
    folder = ROOT / "answers"
    if not folder.is_dir():
        sys.exit(f"No answers at {folder}: set SHORTLIST_TEST_DATA.")
    with (folder / "answers.jsonl").open(encoding="utf-8") as file:
        texts = [json.loads(line)["text"] for line in file]
    with (folder / "brands.csv").open(encoding="utf-8", newline="") as file:
        names = sorted({fold(row["name"]): row["name"] for row in csv.DictReader(file)}.values())
    rng = random.Random(0)
    print(f"{len(texts)} answers, {sum(map(len, texts)):,} characters; median CPU time of {ROUNDS} rounds")
    usual, ours, first, strict, small, large = race(
        {
            f"regexes, {len(names)} brands": with_regexes(names),
            f"matcher, {len(names)} brands": with_matcher(names),
            "version 1": with_matcher(names, version=1),
            "with strict names": with_matcher(names, strict=STRICT),
            "matcher, 50 brands": with_matcher(rng.sample(names, 50)),
            "matcher, 5,000 brands": with_matcher(padded(names, 5000, texts, rng)),
        },
        texts,
    )
    print(f"{usual / ours:.1f} times as fast as the regexes (target: at least {LEAST_SPEED_UP:g})")
    print(f"{large / small:.2f} times the time at 5,000 brands as at 50 (target: at most {MOST_SLOWDOWN:g})")
    print(f"{ours / first:.2f} times version 1's time, {strict / first:.2f} with strict names (same target)")
    slowdown = max(large / small, ours / first, strict / first)
    return 0 if usual / ours >= LEAST_SPEED_UP and slowdown <= MOST_SLOWDOWN else 1


if __name__ == "__main__":
    sys.exit(main())
