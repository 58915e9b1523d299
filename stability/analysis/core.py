"""The stable core: brands that an assistant lists for a question every time."""

import numpy as np

from stability.analysis.bootstrap import Bootstrap, Data, data_of
from stability.analysis.frames import Frames

CELL = ["assistant", "question", "classifier"]


def cores(frames: Frames, bootstrap: Bootstrap, measure: str) -> dict[int, Data]:
    """By assistant. A brand counts for a question only if every run's roster held it."""
    answers = frames.answers_of(measure)
    cell = answers.groupby(CELL).ngroup()
    runs = np.bincount(cell.to_numpy())
    rosters = np.zeros((len(runs), len(frames.held)), dtype=bool)
    rosters[cell.to_numpy(), answers["roster"].to_numpy()] = True

    places = frames.places_of(measure)
    places = places.assign(cell=cell.loc[places["answer"]].to_numpy())
    totals = places.groupby(["assistant", "question", "cell", "brand"]).size().reset_index(name="times")
    assistant, question, cells, brand, times = totals.to_numpy(dtype=np.int64).T
    comparable = (runs[cells] > 1) & ~(rosters[cells] & ~frames.held.T[brand]).any(axis=1)
    always = times == runs[cells]

    found = {}
    for code in np.unique(assistant[comparable]):
        own = comparable & (assistant == code)
        held = np.unique(brand[own & always] * len(frames.questions) + question[own & always])
        questions = np.bincount(held // len(frames.questions))
        found[int(code)] = {
            "every_run": data_of(bootstrap.ratio(question[own], (times * always)[own], times[own])),
            "one_run": data_of(bootstrap.ratio(question[own], (times == 1)[own], times[own])),
            "runs": int(runs[cells[own]].max()),
            "brands": [
                {"brand": frames.brands[each], "questions": int(questions[each])}
                for each in np.argsort(-questions, kind="stable")[: np.count_nonzero(questions)]
            ],
        }
    return found
