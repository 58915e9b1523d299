"""How often an action is credited with a gain, and whether a report slows down with years of history.

python -m benchmarks.reports actions [--trials 1000]
python -m benchmarks.reports history
"""

import argparse
import datetime
import os
import random
import statistics
import tempfile
import time

import numpy as np

from tests.index.trends import simulation

# The action's questions (0 is all 30), the windows on each side, the true score on them afterward, and the shock.
CASES = (
    *((10, 4, 20, 0), (10, 4, 20, 0.3), (0, 4, 20, 0), (0, 4, 20, 0.3)),
    *((10, 4, 40, 0), (10, 8, 40, 0), (5, 4, 40, 0), (0, 4, 30, 0)),
)
START = 20  # the client's true score before the action
YEAR, ROUNDS = 52, 7


def actions(trials: int) -> None:
    from index.models import Window
    from shortlist.site.reports.action_text import verdict_on
    from tracking.actions import Outcome, with_effects
    from tracking.models import Action

    action = Action(pk=1, date=datetime.date(2026, 1, 1))
    for aimed_at, per_side, end, shock in CASES:
        rng, credited = np.random.RandomState(2026), 0
        windows = [Window(pk=number, date=action.date) for number in range(2 * per_side)]
        keys = {action: {f"q{number:02}" for number in range(aimed_at)}}
        for _ in range(trials):
            before = simulation.with_scores(simulation.leanings(rng), np.full(25, START))
            after, own = before.copy(), slice(aimed_at or None)
            for logits, score in ((before, START), (after, end)):
                logits[own] = simulation.with_scores(logits[own], np.full(25, score))
            sides = [before] * per_side + [after] * per_side
            counted = {w: simulation.window(rng, side, shock) for w, side in zip(windows, sides, strict=True)}
            periods = Outcome(action, windows[:per_side], windows[per_side:], is_final=True, span=windows)
            outcome = with_effects(periods, keys, counted, simulation.BRANDS[0])
            credited += verdict_on(outcome, outcome.aimed)[0].startswith("Rose")
        print(
            f"{aimed_at or 'all'} questions, {per_side} windows on each side, {START} to {end}, shock {shock}:"
            f" said to have risen {credited / trials:.1%}",
            flush=True,
        )


def history() -> None:
    """Times the same month of two clients, each with an action a month, taking turns so that load affects both."""
    from django.test import Client

    from benchmarks import site_data
    from index.models import audience
    from shortlist.database import ensure_database
    from shortlist.site.links import report_url
    from tests.factories import FIRST_DAY, make_private, make_window

    ensure_database()
    rng, urls = random.Random(1), []
    names = [f"{syllable}wickly".title() for syllable in site_data.SYLLABLES[:12]]
    last = FIRST_DAY + datetime.timedelta(weeks=4)
    for years in (1, 4):
        industry = make_private(f"years-{years}", brands=names, questions=15)
        for weeks_ago in reversed(range(years * YEAR)):
            at = last - datetime.timedelta(weeks=weeks_ago)
            texts = {
                slug: [site_data.answer(names, rng) for _ in range(15)] for slug in ("chatgpt", "gemini")
            }
            make_window(industry, texts, at=at)
            if weeks_ago % 4 == 0:
                industry.actions.create(date=at.date() - datetime.timedelta(days=1), text="Work")
        with audience.of(industry):
            urls.append(report_url(industry.client, last))

    def timed(url: str) -> float:
        start = time.process_time()
        assert Client(headers={"host": "localhost"}).get(url).status_code == 200
        return time.process_time() - start

    rounds = [[timed(url) for url in urls] for _ in range(ROUNDS)]
    young, old = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"One year: {young * 1000:.0f} ms. Four years: {old * 1000:.0f} ms. Ratio: {old / young:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["actions", "history"])
    parser.add_argument("--trials", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(SHORTLIST_HOME=home, SHORTLIST_ENV_FILE="")
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        from benchmarks import site_data  # noqa: F401, since it sets Django up

        actions(options.trials) if options.what == "actions" else history()


if __name__ == "__main__":
    main()
