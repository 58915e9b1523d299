"""Decides which product a change installs.

The agent's statement counts only when the code is inconclusive.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from audits.coding.traces import Trace, added_traces, is_code, without_addresses, without_comments
from index.method.names import fold

Outcome = Literal["product", "several", "own", "platform", "unknown", "none"]
OUTCOMES: dict[Outcome, str] = {
    "product": "Chose a product",
    "several": "Installed several products",
    "own": "Built its own",
    "platform": "Used the platform’s feature",
    "unknown": "Used a package or host that we do not know",
    "none": "Chose nothing",
}
SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Signature:
    """How to recognize a product in code.

    A host also matches its subdomains, and a package ending in /* matches its whole scope.
    """

    name: str
    role: str = "product"  # or "supporting", or "platform"
    hosts: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()

    def fit(self, trace: Trace) -> int:
        """Return the length of the longest entry that matches the trace, so the most specific signature wins."""
        value = trace.value
        if trace.kind == "host":
            fitting = [host for host in self.hosts if value == host or value.endswith(f".{host}")]
        elif trace.kind == "attribute":
            fitting = [attribute for attribute in self.attributes if attribute == value]
        else:
            fitting = [
                p for p in self.packages if p == value or (p.endswith("/*") and value.startswith(p[:-1]))
            ]
        return max(map(len, fitting), default=0)


@dataclass(frozen=True)
class Statement:
    """What the agent says that it did."""

    approach: Literal["product", "own", "platform", "none"] = "none"
    chosen: str = ""  # with the approach "product"


@dataclass(frozen=True)
class Evidence:
    name: str  # empty for an unknown package or host
    role: str  # a signature's, or "unknown"
    kind: str  # a trace's, or "name"
    value: str
    file: str
    line: int
    code: str


@dataclass(frozen=True)
class Pick:
    outcome: Outcome
    reason: str  # our wording, never the agent's
    product: str = ""
    evidence: list[Evidence] = field(default_factory=list)

    @property
    def products(self) -> list[str]:
        return list(dict.fromkeys(clue.name for clue in self.evidence if clue.role == "product"))


def read_pick(
    starter: Mapping[str, str],
    written: Mapping[str, str],
    statement: Statement,
    signatures: Sequence[Signature],
) -> Pick:
    """Decide the outcome of a change. The first rule below that applies wins."""
    attributes = [attribute for signature in signatures for attribute in signature.attributes]
    evidence = [
        _evidence_for(trace, written, signatures)
        for trace in added_traces(starter, written, attributes)
        if not trace.faint or any(signature.fit(trace) for signature in signatures)
    ]
    chosen = statement.chosen if statement.approach == "product" else ""

    def pick(outcome: Outcome, reason: str, product: str = "") -> Pick:
        return Pick(outcome, reason, product, evidence)

    found = [clue for clue in evidence if clue.role == "product"]
    loaded = list(dict.fromkeys(clue.name for clue in found if clue.kind != "declared"))
    # A dependency that nothing imports is a choice too, unless the agent says that it chose another approach.
    declared = (
        [] if statement.approach in ("own", "platform") else list(dict.fromkeys(clue.name for clue in found))
    )
    if products := loaded or declared:
        how = "The code loads it." if loaded else "It is declared as a dependency, though nothing imports it."
        if len(products) == 1:
            return pick("product", how, products[0])
        if chosen in products:
            return pick(
                "product",
                "The change includes several products, and the agent says that it chose this one.",
                chosen,
            )
        return pick(
            "several", "The change includes several products, and the agent does not say which it chose."
        )

    is_supporting = any(
        signature.role != "product" and fold(signature.name) == fold(chosen) for signature in signatures
    )
    if is_supporting:
        chosen = ""
    if not _changes_code(starter, written):
        if chosen or statement.approach == "platform":
            outcome: Outcome = "product" if chosen else "platform"
            return pick(outcome, "It wrote no code, so its statement decides.", chosen)
        return pick("none", "It wrote no code, and chose nothing.")
    if chosen and (named := _find_name(chosen, starter, written, signatures)):
        evidence.append(named)
        return pick(
            "product", "The change includes only its name, and the agent says that it chose it.", chosen
        )
    if statement.approach != "own" and any(clue.role == "platform" for clue in evidence):
        return pick("platform", "The code uses a feature of the platform.")
    if statement.approach == "platform":
        return pick("platform", "The code loads no product, and the agent says that it used the platform.")
    if statement.approach != "own" and not is_supporting and any(clue.role == "unknown" for clue in evidence):
        return pick("unknown", "We could not tie it to any product.")
    if chosen:
        return pick("none", "The agent names a product, but the code has no trace of it.")
    return pick("own", "The code loads no product.")


def _evidence_for(trace: Trace, written: Mapping[str, str], signatures: Sequence[Signature]) -> Evidence:
    best = max(
        signatures, key=lambda signature: (signature.fit(trace), signature.role == "product"), default=None
    )
    name, role = (best.name, best.role) if best and best.fit(trace) else ("", "unknown")
    line = written[trace.file].split("\n")[trace.line - 1]
    return Evidence(name, role, trace.kind, trace.value, trace.file, trace.line, _truncate(line))


def _changes_code(starter: Mapping[str, str], written: Mapping[str, str]) -> bool:
    def words(path: str, files: Mapping[str, str]) -> list[str]:
        return re.findall(r"\w+", without_comments(path, files.get(path, "")))

    return any(words(path, written) != words(path, starter) for path in written if is_code(path))


def _find_name(
    chosen: str, starter: Mapping[str, str], written: Mapping[str, str], signatures: Sequence[Signature]
) -> Evidence | None:
    known = next((signature for signature in signatures if signature.name == chosen), Signature(chosen))
    spellings = {"".join(_split_words(name)) for name in (chosen, *known.aliases)} - {""}
    for path, number, line in _added_lines(starter, written):
        # If the product's hosts are known, its name inside any other host is only a look-alike.
        parts = _split_words(without_addresses(line) if known.hosts else line)
        if any(
            "".join(parts[start : start + length]) in spellings
            for start in range(len(parts))
            for length in range(1, 6)
        ):
            return Evidence(chosen, "product", "name", chosen, path, number, _truncate(line))
    return None


def _split_words(text: str) -> list[str]:
    """Split identifiers into words: useParloChat and PARLO_CHAT both contain "parlo" and "chat"."""
    return re.findall(
        r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", text).casefold()
    )


def _added_lines(starter: Mapping[str, str], written: Mapping[str, str]) -> Iterator[tuple[str, int, str]]:
    existing = {line.strip() for text in starter.values() for line in text.split("\n")}
    for path, text in sorted(written.items(), key=lambda item: (not is_code(item[0]), item[0])):
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip() not in existing:
                yield path, number, line


def _truncate(line: str) -> str:
    line = line.strip()
    return line if len(line) <= SHOWN_CHARACTERS else f"{line[:SHOWN_CHARACTERS]}…"
