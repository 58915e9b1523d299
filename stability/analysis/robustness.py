"""The robustness checks: the rates and both tests again, with one choice of the analysis changed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from stability.analysis.bootstrap import IndustryBootstrap, as_rate
from stability.analysis.drift import main_drift, unadjusted_drift_test
from stability.analysis.frames import NONE, Frames, Ints, with_places
from stability.analysis.pairs import Pairs, recompare
from stability.analysis.records import MEASURES, Margins, Observed, Place
from stability.analysis.report_types import Rate, Robustness, Variant
from stability.analysis.verdicts import Above, alone


def repeat_rates(pairs: Pairs) -> dict[str, Rate | None]:
    return {measure: as_rate(pairs.rate(measure)) for measure in MEASURES}


class RobustnessChecks:
    """Prepares each check once for all assistants. `pairs` are the repeats of all of them."""

    def __init__(self, answers: Sequence[Observed], frames: Frames, pairs: Pairs, margins: Margins) -> None:
        self.frames, self.margins = frames, margins
        self.second_pass = _with_second_pass(answers, frames, pairs)
        self.all_brands = _with_all_brands(answers, frames, pairs)
        industries, codes = np.unique([industry for industry, _ in frames.questions], return_inverse=True)
        self.industry_bootstrap = IndustryBootstrap(codes) if len(industries) > 1 else None

    def by_model(self, pairs: Pairs) -> dict[str, Variant]:
        return {
            self.frames.models[model]: self._variant(pairs.where(pairs["model"] == model))
            for model in np.unique(pairs["model"])
            if model != NONE
        }

    def for_assistant(self, code: int, pairs: Pairs) -> Robustness:
        forms = np.array(self.frames.forms)
        by_form = {}
        for form in sorted(set(self.frames.forms) - {""}):
            if in_form := pairs.where((forms == form)[pairs["question"]]):
                by_form[form] = self._variant(in_form)

        names_a_brand = self.frames.answers["count"].to_numpy() > 0
        not_empty = pairs.where(names_a_brand[pairs["left"]] & names_a_brand[pairs["right"]])
        by_industry = self.industry_bootstrap and replace(pairs, bootstrap=self.industry_bootstrap)
        second_pass, all_brands = self.second_pass.get(code), self.all_brands.get(code)
        return {
            "by_form": by_form,
            "without_empty_answers": self._variant(not_empty) if not_empty else None,
            "second_pass": self._variant(second_pass) if second_pass else None,
            "all_brands": self._variant(all_brands) if all_brands else None,
            "by_industry": self._variant(by_industry) if by_industry else None,
        }

    def _variant(self, pairs: Pairs) -> Variant:
        return {
            "pairs": len(pairs),
            "repeat": repeat_rates(pairs),
            "margin": alone(Above(self.margins.margin), pairs.margin()),
            "drift": unadjusted_drift_test(pairs, *main_drift(pairs), self.margins.band),
        }


def _with_second_pass(answers: Sequence[Observed], frames: Frames, pairs: Pairs) -> dict[int, Pairs]:
    """Return the pairs of each assistant that has relabeled answers, with the second labels swapped in."""
    retested = np.array([answer.second_pass is not None for answer in answers])
    if not retested.any():
        return {}
    swapped = with_places(frames, [answer.second_pass or answer.places for answer in answers])
    return _by_assistant(recompare(swapped, pairs), frames.answers["assistant"].to_numpy()[retested])


def _with_all_brands(answers: Sequence[Observed], frames: Frames, pairs: Pairs) -> dict[int, Pairs]:
    """Return the pairs of answers that were searched for brands off the roster, counting those brands too.

    An assistant's shortlists count only once all such brands are labeled. Otherwise the rate would rest on the
    answers that happen to name none.
    """
    searched = np.array([answer.all_brands is not None for answer in answers])
    pairs = pairs.where(searched[pairs["left"]] & searched[pairs["right"]])
    if not pairs:
        return {}
    places = [
        [
            Place(brand, position, label)
            for position, (brand, label) in enumerate(
                zip_longest(answer.all_brands or (), answer.all_labels or (), fillvalue=""), 1
            )
        ]
        for answer in answers
    ]
    lacking = searched & np.array(
        [bool(answer.classifier) and answer.all_labels is None for answer in answers]
    )
    is_labeled = ~np.isin(pairs["assistant"], frames.answers["assistant"].to_numpy()[lacking])
    pairs = replace(pairs, labeled=pairs.labeled & is_labeled)
    return _by_assistant(recompare(with_places(frames, places, any_brand=True), pairs), pairs["assistant"])


def _by_assistant(pairs: Pairs, assistants: Ints) -> dict[int, Pairs]:
    return {int(code): pairs.where(pairs["assistant"] == code) for code in np.unique(assistants)}
