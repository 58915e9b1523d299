"""Decides which calls fail: those that a test names, and a small fixed share of the demo's."""

import random
import threading
from dataclasses import dataclass

from simulator.world import dice

THROTTLED_STORES = "throttled_stores"  # the one kind that affects store pages, not paid calls
NO_QUEUE = "no_queue"  # refuses only the calls that are for a queue
KINDS = (
    *("429", "500", "hang", "drop", "html", "refusal", "incomplete"),
    *("bad_key", "no_credit", "daily_quota", "zero_quota", "no_model", NO_QUEUE, THROTTLED_STORES),
)
BLEMISHES = ("refusal", "refusal", "incomplete", "incomplete", "500")
BLEMISH_RATE = 0.02


@dataclass
class Rule:
    kind: str
    provider: str | None
    question: str | None
    times: int | None  # how many more calls fail; None means all
    rate: float
    rng: random.Random

    def covers(self, provider: str, question: str | None) -> bool:
        return self.times != 0 and self.provider in (None, provider) and self.question in (None, question)

    def fires(self) -> bool:
        """Draw whether the rule applies this time, and count it if so."""
        if self.times == 0 or self.rng.random() >= self.rate:
            return False
        if self.times is not None:
            self.times -= 1
        return True


class Faults:
    def __init__(self) -> None:
        self._rules: list[Rule] = []
        self._lock = threading.Lock()

    def add(
        self, kind: str, provider: str | None, question: str | None, times: int | None, rate: float
    ) -> None:
        if kind not in KINDS:
            raise ValueError(f"Unknown fault {kind!r}. Choose from {', '.join(KINDS)}.")
        if not 0 <= rate <= 1 or (times is not None and times < 0):
            raise ValueError("A fault's rate is from 0 to 1, and its times cannot be negative.")
        with self._lock:
            self._rules.append(Rule(kind, provider, question, times, rate, dice("fault", len(self._rules))))

    def clear(self) -> None:
        with self._lock:
            self._rules.clear()

    def strike(self, provider: str, question: str, queued: bool) -> str | None:
        """Return how a paid call fails, if it does. The oldest rule that fires decides."""
        spared = [THROTTLED_STORES] if queued else [THROTTLED_STORES, NO_QUEUE]
        with self._lock:
            for rule in self._rules:
                if rule.kind not in spared and rule.covers(provider, question) and rule.fires():
                    return rule.kind
        return None

    def throttles_store(self) -> bool:
        """Return whether Shopify throttles this request for a store page."""
        with self._lock:
            return any(rule.kind == THROTTLED_STORES and rule.fires() for rule in self._rules)

    def stands(self, kind: str, provider: str) -> bool:
        """Return whether every call fails this way, in which case a model lookup does too."""
        with self._lock:
            rules = [rule for rule in self._rules if rule.kind == kind and rule.covers(provider, None)]
            return any(rule.times is None and rule.rate == 1 for rule in rules)


def blemish(provider: str, question: str, week: int) -> str | None:
    rng = dice("blemish", provider, question, week)
    return rng.choice(BLEMISHES) if rng.random() < BLEMISH_RATE else None
