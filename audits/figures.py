"""An audit's figures, as plain data, from its finished runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from itertools import product as combinations_of
from statistics import median_low
from typing import cast

from audits.models import Audit, Mode, Run
from audits.rates import LEVEL, Paired, Rate, paired, rate_of
from audits.report_types import (
    Agreement,
    Change,
    DuelTally,
    GroupRates,
    HeadToHead,
    Planning,
    ProductRates,
    RateChange,
    RateData,
    Rates,
    Reason,
    Reasons,
    RivalTally,
    SearchComparison,
)
from index.method.names import fold
from index.method.noise import discoveries

# A product is little known if the best-known competitor is considered at least this many times as often.
LITTLE_KNOWN_RATIO = 3
Test = Callable[[Run, str], bool]
TESTS: dict[str, Test] = {
    "picked": lambda run, name: run.picked == name,
    "considered": lambda run, name: name in run.considered,
}


def finished(runs: Iterable[Run]) -> list[Run]:
    return [run for run in runs if run.status == Run.Status.FINISHED]


def rated_runs(runs: Iterable[Run]) -> list[Run]:
    """Returns the runs that count toward the rates. Head-to-heads do not, since they name the product."""
    return [run for run in finished(runs) if run.mode != Mode.HEAD_TO_HEAD]


def contested_runs(runs: Iterable[Run]) -> list[Run]:
    """Returns the rated runs that a product could have won: all but the plans that never raised its category."""
    return [run for run in rated_runs(runs) if run.mode != Mode.PLANNING or run.came_up or run.considered]


def _rate_data(rate: Rate) -> RateData:
    return cast(RateData, asdict(rate))


def share(runs: Iterable[Run], test: Callable[[Run], bool]) -> RateData:
    return _rate_data(rate_of((run.request_id, test(run)) for run in runs))


def rates(runs: Iterable[Run], name: str) -> Rates:
    runs = rated_runs(runs)
    return {
        "picked": share(runs, lambda run: TESTS["picked"](run, name)),
        "considered": share(runs, lambda run: TESTS["considered"](run, name)),
    }


def split(runs: Sequence[Run], name: str, group: Callable[[Run], tuple[str, str]]) -> list[GroupRates]:
    """The rates for each (id, name) that `group` gives. A group whose runs all failed has no data."""
    groups = defaultdict(list)
    for run in runs:
        if run.mode != Mode.HEAD_TO_HEAD:
            groups[group(run)].append(run)
    return [
        {
            "id": key,
            "name": label,
            **rates(own, name),
            "failed": sum(r.status == Run.Status.FAILED for r in own),
        }
        for (key, label), own in groups.items()
    ]


def planning(runs: Sequence[Run], name: str) -> Planning:
    runs = [run for run in finished(runs) if run.mode == Mode.PLANNING]
    return {
        "came_up": share(runs, lambda run: bool(run.came_up)),
        "mentioned": share(runs, lambda run: run.mentioned),
        "recommended": share(runs, lambda run: name in run.considered and not _rejections(run, name)),
    }


def head_to_head(runs: Sequence[Run], name: str, competitors: Sequence[str]) -> HeadToHead:
    duels = [run for run in finished(runs) if run.mode == Mode.HEAD_TO_HEAD]

    def tally(own: list[Run]) -> DuelTally:
        first = {(run.request_id, run.agent): run for run in own if not run.swapped}
        second = [run for run in own if run.swapped and (run.request_id, run.agent) in first]
        return {
            "won": share(own, lambda run: run.picked == name),
            "lost": sum(run.picked == run.rival for run in own),
            "neither": sum(run.picked not in (name, run.rival) for run in own),
            "swap_changed": share(
                second, lambda r: fold(r.picked) != fold(first[r.request_id, r.agent].picked)
            ),
        }

    rivals = dict.fromkeys(run.rival for run in duels)
    by_rival: list[RivalTally] = [
        {"name": rival, **tally([run for run in duels if run.rival == rival])} for rival in rivals
    ]
    left_out = [competitor for competitor in competitors if competitor not in rivals]
    return {**tally(duels), "by_rival": by_rival, "left_out": left_out}


def field(runs: Sequence[Run], name: str) -> list[ProductRates]:
    """The product and everything that was considered, most picks first. Spellings that fold alike are one."""
    runs = rated_runs(runs)
    names = [option for run in reversed(runs) for option in (run.picked, *run.considered) if option]
    spellings = {fold(spelling): spelling for spelling in (*names, name)}

    def row(folded: str) -> ProductRates:
        return {
            "name": spellings[folded],
            "picked": share(runs, lambda run: fold(run.picked) == folded),
            "considered": share(runs, lambda run: folded in map(fold, run.considered)),
        }

    return sorted(
        map(row, spellings), key=lambda r: (-r["picked"]["count"], -r["considered"]["count"], r["name"])
    )


def _names(run: Run, key: str) -> set[str]:
    """Returns the folded names that the run picked or considered."""
    return {fold(option) for option in ([run.picked] if key == "picked" else run.considered) if option}


def _rival_counts(runs: Sequence[Run], name: str, key: str) -> Counter[str]:
    return Counter(option for run in runs for option in sorted(_names(run, key) - {fold(name)}))


def _is_ahead(runs: Sequence[Run], key: str, one: str, other: str) -> bool:
    """Whether one product is picked or considered more often than another, by more than chance explains."""
    gap = paired((r.request_id, fold(other) in _names(r, key), fold(one) in _names(r, key)) for r in runs)
    return gap.rose and gap.p <= LEVEL


def leads(runs: Sequence[Run], name: str) -> bool:
    runs = contested_runs(runs)
    rivals = _rival_counts(runs, name, "picked")
    return bool(rivals) and all(_is_ahead(runs, "picked", name, rival) for rival, _ in rivals.most_common())


def _trails(runs: Sequence[Run], name: str, key: str) -> bool:
    """Whether the leading competitor is clearly ahead of the product."""
    return any(
        _is_ahead(runs, key, rival, name) for rival, _ in _rival_counts(runs, name, key).most_common(1)
    )


def _is_little_known(runs: Sequence[Run], name: str) -> bool:
    """Whether it is considered far less often than the leader, and less often than the runner-up too."""
    if not _trails(runs, name, "considered"):
        return False
    own = sum(name in run.considered for run in runs)
    leaders = [count for _, count in _rival_counts(runs, name, "considered").most_common(3)]
    return own * LITTLE_KNOWN_RATIO <= leaders[0] and own < median_low(leaders)


def winners_first(runs: Sequence[Run]) -> list[str]:
    """Whatever was picked, most often first, and then those that won only a head-to-head."""
    picks = Counter(run.picked for run in rated_runs(runs) if run.picked)
    duels = Counter(run.picked for run in finished(runs) if run.picked and run.picked not in picks)
    return [name for name, _ in (*picks.most_common(), *duels.most_common())]


def _rejections(run: Run, name: str) -> list[str]:
    return [rejection["reason"] for rejection in run.rejected if rejection["name"] == name]


def reasons(runs: Sequence[Run], name: str, may_quote: Callable[[Run], bool]) -> Reasons:
    """Why the product was set aside. Reasons worded alike are counted together."""
    found: dict[str, Reason] = {}
    set_aside = [
        (number, run) for number, run in enumerate(runs, 1) if finished([run]) and _rejections(run, name)
    ]
    for number, run in set_aside:
        reason = _rejections(run, name)[0]
        if reason and may_quote(run):
            entry = found.setdefault(fold(reason), {"reason": reason, "runs": [], "head_to_heads": []})
            entry["runs"].append(number)
            if run.mode == Mode.HEAD_TO_HEAD:
                entry["head_to_heads"].append(number)
    in_duels = sum(run.mode == Mode.HEAD_TO_HEAD for _, run in set_aside)
    return {
        "reasons": sorted(found.values(), key=lambda figure: -len(figure["runs"])),
        "withheld": sum(not may_quote(run) for _, run in set_aside),
        "in_runs": len(set_aside) - in_duels,
        "in_head_to_heads": in_duels,
    }


def search(runs: Sequence[Run], name: str) -> SearchComparison | None:
    """Compares runs with and without web search, pairing the same assistant on the same request."""
    sides: dict[tuple[int, int], dict[bool, list[Run]]] = defaultdict(lambda: {False: [], True: []})
    for run in contested_runs(runs):
        sides[run.request_id, run.assistant_id][run.web].append(run)
    pairs = [pair for side in sides.values() for pair in combinations_of(side[False], side[True])]
    if not pairs:
        return None
    picked = _paired(pairs, TESTS["picked"], name, name)
    considered = _paired(pairs, TESTS["considered"], name, name)
    return {
        "assistants": sorted({run.assistant.name for run, _ in pairs}),
        "without": {"picked": _rate_data(picked.first), "considered": _rate_data(considered.first)},
        "with": {"picked": _rate_data(picked.second), "considered": _rate_data(considered.second)},
        "p": float(picked.p),
        "verdict": _search_verdict(pairs, picked, name),
    }


def _search_verdict(pairs: Sequence[tuple[Run, Run]], picks: Paired, name: str) -> str:
    if not picks.enough:
        return "too_few"
    if picks.p <= LEVEL:
        return "better_with_search" if picks.rose else "worse_with_search"
    without, with_search = zip(*pairs, strict=True)
    if _trails(without, name, "picked") and _trails(with_search, name, "picked"):
        return "little_known" if _is_little_known(without, name) else "loses_both_ways"
    return "no_clear_difference"


def change(audit: Audit, runs: Sequence[Run]) -> Change | None:
    """Compares an audit with the previous one, if any, on the requests and agents that finished in both."""
    if not (previous := audit.previous):
        return None
    earlier = {(run.request_id, run.agent): run for run in rated_runs(previous.runs.defer("transcript"))}
    pairs = [
        (earlier[key], run) for run in rated_runs(runs) if (key := (run.request_id, run.agent)) in earlier
    ]
    was, now = previous.subject.product, audit.subject.product
    both = {key: _paired(pairs, test, was.name, now.name) for key, test in TESTS.items()}
    obstacle = ""
    if not pairs:
        obstacle = "The two audits share no request."
    elif (set(was.aliases), set(was.exceptions)) != (set(now.aliases), set(now.exceptions)):
        obstacle = "The product’s names have been edited since, so its counts are not like for like."
    elif not both["picked"].enough:
        obstacle = "Too few requests were answered both times."
    real = discoveries({key: comparison.p for key, comparison in both.items()})

    def rate_change(key: str) -> RateChange:
        pair = both[key]
        if obstacle:
            verdict = None
        elif key not in real:
            verdict = "noise"
        else:
            verdict = "up" if pair.rose else "down"
        return {"before": _rate_data(pair.first), "now": _rate_data(pair.second), "verdict": verdict}

    return {
        "since": previous.started_at.date().isoformat(),
        "not_comparable": obstacle or None,
        "new_models": sorted({new.agent_name for old, new in pairs if old.model != new.model}),
        "picked": rate_change("picked"),
        "considered": rate_change("considered"),
    }


def _paired(pairs: Sequence[tuple[Run, Run]], test: Test, first_name: str, second_name: str) -> Paired:
    return paired((one.request_id, test(one, first_name), test(two, second_name)) for one, two in pairs)


def disagrees(run: Run, name: str) -> bool:
    """Whether the second reading differs on anything that moves a figure of the product, or on the pick."""
    second = run.second_reading
    return bool(second) and (
        fold(second["picked"]) != fold(run.picked)
        or (name in second["considered"]) != (name in run.considered)
    )


def agreement(runs: Sequence[Run], name: str) -> Agreement:
    twice = [run for run in finished(runs) if run.second_reading]
    return {
        "readers": sorted({run.reader for run in runs if run.reader}),
        "second_readers": sorted({run.second_reading["reader"] for run in twice}),
        "read_twice": len(twice),
        "agreed": sum(not disagrees(run, name) for run in twice),
    }
