"""A report's findings as sentences, the same on the page and in the terminal."""

from typing import Any

from index.method.tally import round_half_up
from stability.analysis.records import FAR_DAYS, LEAST_QUESTIONS, NEAR_DAYS, WEEKLY_NEAR_DAYS

Data = dict[str, Any]
TOO_FEW = "too few questions"
SECONDARY = {
    "shortlist_minus_top_choice": "Shortlists repeat more than top choices",
    "shortlist_minus_use_case": "Shortlists repeat more than use cases",
    "shortlist_minus_named": "Shortlists repeat as much as names",
    "top_choice_drift": "Drift of top choices",
    "use_case_drift": "Drift of use cases",
}


def in_100(share: float) -> int:
    return int(round_half_up(100 * share))


def points(difference: float) -> str:
    """A difference of two rates, in points out of 100."""
    return f"{round_half_up(100 * difference, 1):+.1f}".replace("-", "−")


def main_measure(assistant: Data) -> str:
    return "shortlist" if assistant["repeat"]["shortlist"] else "named"


def headline(assistant: Data) -> str:
    name, measure = assistant["name"], main_measure(assistant)
    if not (rate := assistant["repeat"][measure]):
        why = "named no brand" if assistant["pairs"] else "has answered no question twice"
        return f"{name} {why}, so there is nothing to compare."
    verb = "shortlists is shortlisted" if measure == "shortlist" else "names is named"
    times = in_100(rate["rate"])
    rough = "roughly " if rate["questions"] < LEAST_QUESTIONS else ""
    return f"A brand that {name} {verb} again {rough}{times} time{'' if times == 1 else 's'} in 100."


def cautions(report: Data) -> list[tuple[str, str]]:
    """What the data cannot carry, as a label and a sentence each."""
    assistants = report["assistants"].values()
    if not any(each["pairs"] for each in assistants):
        return [("Too early", "Stability needs two answers by one assistant to the same question.")]
    found = []
    if (questions := report["questions"]) < LEAST_QUESTIONS:
        only = "There is only one question" if questions == 1 else f"There are only {questions} questions"
        rest = f"so the rates are rough and their intervals too narrow. A verdict needs {LEAST_QUESTIONS}."
        found.append(("Small sample", f"{only}, {rest}"))
    if report["days"] == 1:
        found.append(("One day", "All the runs have the same date, so they say nothing about other days."))
    if not report["labelled"]:
        missing = "so shortlists and top choices are missing. The rates here need no label."
        found.append(("No labels", f"No classifier has read these answers, {missing}"))
    elif report["labelled"] < report["answers"]:
        part = f"{report['labelled']:,} of the {report['answers']:,} answers"
        found.append(("Partly labeled", f"Shortlists, top choices and use cases come from {part}."))
    if len(used := report.get("classifiers", [])) > 1:
        steps = ", then ".join(f"{each['model']} (prompt {each['prompt_version']})" for each in used)
        found.append(("The classifier changed", f"It was {steps}. Labels are compared within each."))
    return found


def drift_sentence(drift: Data | None) -> str:
    if not drift:
        return f"Not tested: no two answers are {FAR_DAYS} or more days apart."
    if drift["difference"] is None:
        return (
            f"Not tested: no question also has answers 1 to {WEEKLY_NEAR_DAYS} days apart, to compare with."
        )
    near = "a day or two" if drift["near_days"] == NEAR_DAYS else f"up to {drift['near_days']} days"
    lists = "Shortlists" if drift["measure"] == "shortlist" else "Names"
    is_backwards = drift["verdict"] == "real change" and drift["difference"] > 0
    doubt = " Drift would make them less alike, not more, so this may be chance." if is_backwards else ""
    return (
        f"{lists} repeat {in_100(drift['far']['rate'])} times in 100 after {FAR_DAYS} days or more,"
        f" against {in_100(drift['near']['rate'])} after {near}.{doubt}"
    )


def verdict(test: Data | None) -> str:
    if not test or test["difference"] is None:
        return "not tested"
    if not test["verdict"]:
        return TOO_FEW
    return f"{test['verdict']} (an earlier step failed)" if test["stopped"] else str(test["verdict"])


def difference(test: Data | None) -> str:
    if not test or test["difference"] is None:
        return ""
    if test["low"] is None:
        return points(test["difference"])
    level = f"{100 * test['level']:.3g}%"
    return f"{points(test['difference'])} ({level}: {points(test['low'])} to {points(test['high'])})"


def halves(found: Data | None) -> tuple[str, str]:
    """The verdict, and the two figures."""
    if not found:
        return "not tested", ""
    said = {True: "agree", False: "disagree", None: TOO_FEW}[found["agree"]]
    return said, f"{points(found['first'])} and {points(found['second'])}"


def tests(assistant: Data) -> list[tuple[str, str, str]]:
    """Each test and control that could be run: its name, verdict and figures."""
    found = {
        "Shortlists repeat more than positions": assistant["margin"],
        "Drift": assistant["drift"],
        **{title: assistant["secondary"][name] for name, title in SECONDARY.items()},
    }
    rows = [
        *((title, verdict(test), difference(test)) for title, test in found.items()),
        ("Two halves of the questions, on the margin", *halves(assistant["halves"]["margin"])),
        ("Two halves of the questions, on drift", *halves(assistant["halves"]["drift"])),
    ]
    return [(title, said, figures) for title, said, figures in rows if figures]


def controls(report: Data) -> list[tuple[str, str]]:
    """The checks that concern no one assistant."""
    overlap = "Not measured: there are no answers from another industry."
    if found := report["industry_overlap"]:
        judged = "near zero, as it should be" if found["passes"] else "more than it should be"
        overlap = f"{round_half_up(100 * found['rate'], 1)} in 100, which is {judged}."
    lines = [("Overlap with other industries", overlap)]
    for name, title, items in (
        ("recommendation", "Labels", "mentions"),
        ("use_case", "Use cases", "phrases"),
    ):
        if "retest" in report and report["labelled"]:
            lines.append((f"{title}, given a second time", _retest(report["retest"][name], items)))
    return lines


def _retest(found: Data | None, items: str) -> str:
    if not found:
        return "Not checked yet."
    kappa = "kappa undefined" if found["kappa"] is None else f"kappa {round_half_up(found['kappa'], 2):.2f}"
    judged = "meets" if found["passes"] else "falls short of"
    return (
        f"{round_half_up(100 * found['agreement'], 1)}% of {found['items']:,} {items} came out the same ({kappa}),"
        f" which {judged} the 90% required."
    )
