"""The stability analysis: its speed on a published study's 840 answers, and how often its verdicts are wrong.

Run `python -m benchmarks.stability`. It exits with 1 if a target is missed.
"""

import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

from index.method.noise import DRAWS, TAIL, draw_questions
from stability.analysis.records import AGREE, DISAGREE, REAL_CHANGE, SHORTLIST, TOP_CHOICE, Observed
from stability.analysis.report import analyze
from stability.table import read_stability_table
from tests.data import ROOT
from tests.stability.waves import DAILY, WEEKLY, drift_and_halves, halves_that_differ, simulated

ROUNDS = 7
LEAST_SPEED_UP = 50
MOST_GROWTH = 12
MOST_FALSE_DISAGREEMENTS = 0.10
TRIALS = 600
DESIGNS = {
    "11 waves, 30 questions": {"days": DAILY},
    "6 weekly windows, 30 questions": {"days": WEEKLY},
    "the same, 3 assistants": {"days": WEEKLY, "assistants": "abc"},
    "3 noisy waves, 30 questions": {"days": (0, 1, 28), "noise": 0.7},
    "6 weekly windows, 10 questions": {"days": WEEKLY, "questions": 10},
}

Intervals = dict[tuple[str, str], tuple[float, float]]


def lists_of(answer: Observed) -> dict[str, set[object]]:
    return {
        "named": {place.brand for place in answer.places},
        "shortlist": {place.brand for place in answer.places if place.label in SHORTLIST},
        "top_choice": {place.brand for place in answer.places if place.label == TOP_CHOICE},
        "first": {place.brand for place in answer.places[:1]},
        "position": {(place.brand, place.position) for place in answer.places},
    }


def pairs_in_each_draw(answers: list[Observed]) -> Intervals:
    """The baseline: recompute the 15 repeat rates in every draw. For fairness, it builds sets once."""
    questions = sorted({answer.question for answer in answers})
    cells: dict[tuple[str, str], dict[str, list[set[object]]]] = defaultdict(lambda: defaultdict(list))
    for answer in answers:
        for measure, items in lists_of(answer).items():
            cells[answer.assistant, measure][answer.question].append(items)
    rates = defaultdict(list)
    for counts in draw_questions(len(questions)).tolist():
        drawn = [question for question, count in zip(questions, counts, strict=True) for _ in range(count)]
        for key, runs in cells.items():
            above = below = 0
            for question in drawn:
                for one, other in combinations(runs[question], 2):
                    above += 2 * len(one & other)
                    below += len(one) + len(other)
            rates[key].append(above / below)
    return {key: (sorted(drawn)[TAIL], sorted(drawn)[-TAIL - 1]) for key, drawn in rates.items()}


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(answers: list[Observed]) -> bool:
    # The copies keep their brands, which is the worst case for the market baseline.
    tenfold = [
        replace(answer, question=f"{answer.question} {copy}") for copy in range(10) for answer in answers
    ]
    report, plain = analyze(answers), {}
    rounds = [(seconds(lambda: analyze(answers)), seconds(lambda: analyze(tenfold))) for _ in range(ROUNDS)]
    ours, larger = (statistics.median(times) for times in zip(*rounds, strict=True))
    usual = seconds(lambda: plain.update(pairs_in_each_draw(answers)))
    for (assistant, measure), interval in plain.items():
        rate = report["assistants"][assistant]["repeat"][measure]
        if (rate["low"], rate["high"]) != tuple(round(end, 6) for end in interval):
            sys.exit(f"The two ways differ on {assistant}, {measure}.")

    print(
        f"{len(answers)} answers, {DRAWS:,} draws; CPU time. Both ways give the same {len(plain)} intervals."
    )
    print(f"{'pairs recomputed in each draw, rates only':<44}{usual:8.3f} s")
    print(f"{'the whole analysis':<44}{ours:8.3f} s")
    print(f"{'the whole analysis, ten times the questions':<44}{larger:8.3f} s")
    print(f"{usual / ours:.0f} times as fast (target: at least {LEAST_SPEED_UP})")
    print(f"{larger / ours:.1f} times the time for ten times the questions (target: at most {MOST_GROWTH})")
    return usual / ours >= LEAST_SPEED_UP and larger / ours <= MOST_GROWTH


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes) / len(outcomes):>12.1%}"


def verdicts() -> bool:
    print(f"\nSimulated waves without drift, {TRIALS} tests each")
    print(f"{'':<32}{'Drift':>24}{'Halves, on drift':>24}{'Halves, on the margin':>24}")
    print(f"{'':<32}" + "".join(f"{name:>12}" for name in (REAL_CHANGE, "not weak", *[AGREE, DISAGREE] * 2)))
    worst = 0.0
    for name, design in DESIGNS.items():
        seeds = range(TRIALS // len(design.get("assistants", "a")))
        results = [half for seed in seeds for half in drift_and_halves(simulated(seed, **design))]
        columns = [
            [drift["verdict"] == REAL_CHANGE for drift, _ in results],
            [drift["verdict"] == REAL_CHANGE and not drift["weak"] for drift, _ in results],
        ]
        for figure in ("drift", "margin"):
            said = [halves[figure]["verdict"] for _, halves in results]
            columns += [[verdict == AGREE for verdict in said], [outcome == DISAGREE for outcome in said]]
            worst = max(worst, said.count(DISAGREE) / len(said))
        print(f"{name:<32}" + "".join(map(share, columns)), flush=True)
    print(f"At most {worst:.1%} disagree (target: at most {MOST_FALSE_DISAGREEMENTS:.0%})")

    print(f"\nOnly one half drifts; 6 weekly windows, 30 questions, {TRIALS // 3} tests each")
    print(f"{'Mean gap between the halves':<32}{AGREE:>12}{DISAGREE:>12}")
    for drift in (0.5, 1.0, 2.0):
        trials = (halves_that_differ(seed, drift=drift, days=WEEKLY) for seed in range(TRIALS // 3))
        found = [drift_and_halves(answers)[0][1]["drift"] for answers in trials]
        gap = statistics.mean(halves["second"] - halves["first"] for halves in found)
        columns = [[halves["verdict"] == verdict for halves in found] for verdict in (AGREE, DISAGREE)]
        print(f"{gap:<32.3f}" + "".join(map(share, columns)), flush=True)
    return worst <= MOST_FALSE_DISAGREEMENTS


def main() -> int:
    path = ROOT / "stability" / "mentions.csv"
    if not path.is_file():
        sys.exit(f"No table at {path}: set SHORTLIST_TEST_DATA.")
    return 0 if all([speed(read_stability_table(path).answers), verdicts()]) else 1


if __name__ == "__main__":
    sys.exit(main())
