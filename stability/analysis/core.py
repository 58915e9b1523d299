"""The stable core: brands that an assistant lists for a question every time."""

import numpy as np

from stability.analysis.bootstrap import Bootstrap, as_rate
from stability.analysis.frames import Frames
from stability.analysis.report_types import Core

MOST_RUNS_PERCENT = 80


def cores(frames: Frames, bootstrap: Bootstrap, measure: str) -> dict[int, Core]:
    """Return each assistant's core. A brand counts for a question only if every run's roster held it."""
    cell = frames.groups(["assistant", "question"], measure)
    runs = np.bincount(cell)
    rosters = np.zeros((len(runs), len(frames.on_roster)), dtype=bool)
    rosters[cell, frames.answers["roster"].to_numpy()] = True

    # From here on, each array has an item per brand in a cell.
    answer, brand = frames.places_of(measure)
    _, first, times = np.unique(
        cell[answer] * len(frames.brands) + brand, return_index=True, return_counts=True
    )
    answer, brand = answer[first], brand[first]
    cells = cell[answer]
    assistant, question = (frames.answers[name].to_numpy()[answer] for name in ("assistant", "question"))
    comparable = (runs[cells] > 1) & ~(rosters[cells] & ~frames.on_roster.T[brand]).any(axis=1)
    always = times == runs[cells]
    mostly = 100 * times >= MOST_RUNS_PERCENT * runs[cells]

    found: dict[int, Core] = {}
    for code in np.unique(assistant[comparable]):
        own = comparable & (assistant == code)
        always_listed = np.unique(brand[own & always] * len(frames.questions) + question[own & always])
        questions = np.bincount(always_listed // len(frames.questions))
        found[int(code)] = {
            "every_run": as_rate(bootstrap.ratio(question[own], (times * always)[own], times[own])),
            "one_run": as_rate(bootstrap.ratio(question[own], (times == 1)[own], times[own])),
            "brands_in_most_runs": bootstrap.share(question[own], mostly[own]),
            "brands_in_one_run": bootstrap.share(question[own], (times == 1)[own]),
            "runs": int(runs[cells[own]].max()),
            "fewest_runs": int(runs[cells[own]].min()),
            "brands": [
                {"brand": frames.brands[brand], "questions": int(questions[brand])}
                for brand in np.argsort(-questions, kind="stable")[: np.count_nonzero(questions)]
            ],
        }
    return found
