"""How well changes, trends and intervals work on a simulated industry, and what trends cost to publish.

python -m benchmarks.trends simulate [--trials 1000]
python -m benchmarks.trends publish [--windows 200]
"""

import argparse
import os
import random
import statistics
import tempfile
import time

from tests.index.trends import simulation

# The starting score, the later score, the windows on each side, and the shared shock.
CHANGES = (
    *((10, 10, 1, 0), (10, 20, 1, 0), (10, 30, 1, 0), (10, 40, 1, 0)),
    *((10, 10, 4, 0), (10, 20, 4, 0), (10, 10, 4, 0.3), (10, 20, 4, 0.3)),
    *((10, 15, 13, 0), (10, 15, 13, 0.3)),
)
SCORES = (1.5, 2.5, 3.7, 6, 10, 25, 40, 60)
SAMPLE = 5  # publishing times are the median of this many windows


def simulate(trials: int) -> None:
    for start, end, per_side, shock in CHANGES:
        rates = simulation.detection(start, end, per_side=per_side, trials=trials, shock=shock)
        print(
            f"{start} to {end}, {per_side} against {per_side}, shock {shock}: called up {rates.found:.1%};"
            f" unchanged brands flagged {rates.flagged:.2%}; intervals cover {rates.covered:.1%};"
            f" stated detectable gain {rates.detectable:.0f}",
            flush=True,
        )
    for shock in (0, 0.3):
        shares = simulation.flagged_in_a_year(trials=max(1, trials // 25), shock=shock)
        summary = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
        print(f"Unchanged brands flagged at least once in a year, shock {shock}: {summary}", flush=True)
    for score in SCORES:
        results = []
        for method in (1, 2):
            intervals = list(simulation.score_intervals(score, trials=2 * trials, method=method))
            covered = statistics.mean(low <= score <= high for low, high in intervals)
            width = statistics.mean(high - low for low, high in intervals)
            results.append(f"method {method} covers {covered:.1%} and is {width:.1f} wide")
        print(f"True score {score}: {'; '.join(results)}", flush=True)


def publish(windows: int) -> None:
    """Times publishing from the 26th window on, and from the last on, taking turns so that load affects both."""
    from benchmarks import site_data  # sets Django up
    from index.windows import publishing
    from shortlist.database import ensure_database
    from tests.factories import make_industry, make_window

    ensure_database()
    rng = random.Random(1)
    names = [f"{syllable}wickly".title() for syllable in site_data.SYLLABLES[: site_data.BRANDS]]

    def timed_window(industry) -> float:
        texts = {
            slug: [site_data.answer(names, rng) for _ in range(site_data.QUESTIONS)]
            for slug in site_data.ASSISTANTS
        }
        window = make_window(industry, texts, published=False)
        start = time.process_time()
        publishing.publish(window=window)
        return time.process_time() - start

    industries = {}
    for slug, count in (("young", 26), ("old", windows)):
        industries[count] = make_industry(slug, brands=names, questions=site_data.QUESTIONS)
        for _ in range(count - 1):
            timed_window(industries[count])
    rounds = [[timed_window(industry) for industry in industries.values()] for _ in range(SAMPLE)]
    young, old = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(
        f"Window 26: {young * 1000:.0f} ms. Window {windows}: {old * 1000:.0f} ms. Ratio: {old / young:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["simulate", "publish"])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--windows", type=int, default=200)
    options = parser.parse_args()
    if options.what == "simulate":
        simulate(options.trials)
        return
    if options.windows <= 26:
        parser.error("--windows must be more than 26")
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(SHORTLIST_HOME=home, SHORTLIST_ENV_FILE="")
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        publish(options.windows)


if __name__ == "__main__":
    main()
