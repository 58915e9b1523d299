"""Search: whether it finds what shoppers mean in the real answers, and its speed as the index grows.

Run `python -m benchmarks.search [--postgres URL]`. It exits with 1 if search slows down too much.
Both lists of needs are model-written. The ranking was tuned on search_needs.csv; never tune it on the other.
"""

import argparse
import csv
import itertools
import json
import random
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

from benchmarks.site import MOST_SLOWDOWN, SHORTLIST, database, listening, missed, report, run, uncached
from tests.data import shared

SMALL, LARGE, ROUNDS = 12, 120, 40
NEEDS = ("search_needs.csv", "search_needs_held_out.csv")
QUERIES = ("my back hurts when I wake up", "matress", "wireless headphones", "fernly", "frenly")


def fill(industries: int) -> None:
    """Publishes industries of 30 questions and 25 brands, with real answers and 300 invented words each."""
    from benchmarks import site_data  # sets up Django
    from index.models import Assistant
    from tests.factories import make_window

    site_data.ensure_database()
    rng = random.Random(1)
    texts = [json.loads(line)["text"] for line in (shared("answers") / "answers.jsonl").open()]
    names = ["".join(parts).title() for parts in itertools.product(site_data.SYLLABLES, repeat=3)]
    rng.shuffle(names)
    names[0] = "Fernly"
    for number in range(industries):
        own = names[number * 325 :][:325]
        industry = site_data.industry_with(f"goods-{number}", own[:25])
        subject = texts[number % 22 * 24 :][:24]
        answers = {
            slug: [f"{rng.choice(subject)} {' '.join(rng.sample(own, 10))}" for _ in range(30)]
            for slug in site_data.ASSISTANTS
        }
        make_window(industry, answers)
    Assistant.objects.update(public=True)


def score(name: str) -> None:
    from benchmarks import site_data  # noqa: F401  (sets up Django)
    from index.search.topics import find_topics

    first = among = 0
    needs = list(csv.DictReader(Path(__file__).with_name(name).open()))
    for need in needs:
        topics = find_topics(need["need"])
        starts = tuple(need["industries"].split())
        fits = [topics.is_match and industry.slug.startswith(starts) for industry in topics.industries]
        first, among = first + any(fits[:1]), among + any(fits)
    print(
        f"{name}: of {len(needs)} needs, a fitting industry is first for {first}, and in the top three for {among}."
    )


def main(postgres: str | None) -> None:
    module = (sys.executable, "-m", "benchmarks.search")
    with ExitStack() as stack:
        folder, real = Path(stack.enter_context(tempfile.TemporaryDirectory())), shared("answers")
        env = stack.enter_context(database(folder, 22, postgres))
        run(*SHORTLIST, "load", "--open", str(real / "questions.csv"), str(real / "brands.csv"), env=env)
        run(*SHORTLIST, "ingest", str(real / "answers.jsonl"), env=env)
        print(run(*module, "--score", env=env), end="")
        ports = []
        for size in (SMALL, LARGE):
            env = stack.enter_context(database(folder, size, postgres))
            run(*module, "--fill", str(size), env=env | {"SHORTLIST_TEST_DATA": str(real.parent)})
            ports.append(stack.enter_context(listening(*SHORTLIST, "serve", env=env)))
            print(
                f"The first search at {size} industries took {uncached(ports[-1], '/search/?q=tea', 0):.1f} s."
            )
        for query in QUERIES:
            rounds = [
                [uncached(port, f"/search/?q={quote(query)}", number) for port in ports]
                for number in range(ROUNDS)
            ]
            small, large = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
            line = f"“{query}”: {small:.1f} ms at {SMALL} industries, {large:.1f} at {LARGE}: {large / small:.2f}×"
            report(line, large <= MOST_SLOWDOWN * small)
    sys.exit(bool(missed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--fill", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--score", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fill:
        fill(options.fill)
    elif options.score:
        for name in NEEDS:
            score(name)
    else:
        main(options.postgres)
