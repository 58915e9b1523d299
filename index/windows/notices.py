"""Notices of what else changed between two windows. They are shown beside movement, which they may explain."""

from collections.abc import Iterator

from index.method.questions import question_key
from index.method.results import same_rules
from index.models import PanelMember, RosterEntry, Window
from index.text.phrases import listed


def notice(kind: str, text: str) -> dict[str, str]:
    return {"kind": kind, "text": text}


def notices_between(previous: Window, window: Window) -> list[dict[str, str]]:
    found = [
        *_panel(list(previous.panel.all()), list(window.panel.all())),
        *_questions(previous, window),
        *_roster(list(previous.roster.all()), list(window.roster.all())),
    ]
    if previous.matcher_version != window.matcher_version:
        versions = f"version {previous.matcher_version} to {window.matcher_version}"
        found.append(notice("matcher", f"The rules for counting mentions changed from {versions}."))
    if previous.open != window.open:
        ranked = "every listed brand is" if window.open else "only Shopify brands are"
        found.append(notice("roster", f"From this window, {ranked} ranked."))
    return found


def _panel(before: list[PanelMember], now: list[PanelMember]) -> Iterator[dict[str, str]]:
    old, new = ({member.slug: member for member in panel if member.answer_count} for panel in (before, now))
    if joined := [member.name for slug, member in new.items() if slug not in old]:
        yield notice("panel", f"{listed(joined)} answered in this window, but not in the previous one.")
    if left := [member.name for slug, member in old.items() if slug not in new]:
        yield notice("panel", f"{listed(left)} answered in the previous window, but not in this one.")
    for member in new.values():
        if not (was := old.get(member.slug)):
            continue
        if was.reported_models and member.reported_models and was.reported_models != member.reported_models:
            models = f"{listed(was.reported_models)} to {listed(member.reported_models)}"
            yield notice("model", f"{member.name}’s model changed from {models}.")
        if None not in (was.search, member.search) and was.search != member.search:
            yield notice(
                "panel", f"{member.name}’s web search was switched {'on' if member.search else 'off'}."
            )
        if was.provider != member.provider:
            routes = f"{was.provider or 'an import'} to {member.provider or 'an import'}"
            yield notice("panel", f"The source of {member.name}’s answers changed from {routes}.")


def _questions(previous: Window, window: Window) -> Iterator[dict[str, str]]:
    if previous.question_set_id != window.question_set_id:
        old, new = (
            {question_key(question.text): question.text for question in compared.question_set.questions()}
            for compared in (previous, window)
        )
        changes = []
        if old.keys() != new.keys():
            changes.append(f"{len(new.keys() - old.keys())} added, {len(old.keys() - new.keys())} removed")
        if respelled := sum(old.get(key, text) != text for key, text in new.items()):
            changes.append(f"{respelled} with other capitals or quotes")
        if not changes:
            changes.append("the same questions" + ("" if list(old) == list(new) else " in another order"))
        version = window.question_set.version
        yield notice("questions", f"The questions changed to version {version}: {', '.join(changes)}.")


def _made_strict(before: RosterEntry, now: RosterEntry) -> list[str]:
    loose = {alias.key for alias in before.rules().aliases if not alias.strict}
    return [f"“{alias.text}”" for alias in now.rules().aliases if alias.strict and alias.key in loose]


def _roster(before: list[RosterEntry], now: list[RosterEntry]) -> Iterator[dict[str, str]]:
    old, new = ({entry.slug: entry for entry in roster} for roster in (before, now))
    survivors = {slug: entry for entry in now for slug in entry.absorbed}
    kept = [(old[slug], entry) for slug, entry in new.items() if slug in old]
    if names := [entry.name for was, entry in kept if not same_rules(was.rules(), entry.rules())]:
        yield notice("aliases", f"The aliases or exceptions of {listed(names)} changed.")
    if words := [text for was, entry in kept for text in _made_strict(was, entry)]:
        yield notice("aliases", f"We now count {listed(words)} only when used as a name.")
    if names := [entry.name for slug, entry in new.items() if slug not in old]:
        yield notice("roster", f"{listed(names)} joined the roster.")
    if names := [entry.name for slug, entry in old.items() if slug not in new and slug not in survivors]:
        yield notice("roster", f"{listed(names)} left the roster.")
    for slug, entry in old.items():
        if slug in survivors:
            yield notice("roster", f"{entry.name} was merged into {survivors[slug].name}.")
    if names := [entry.name for was, entry in kept if was.verdict != entry.verdict]:
        yield notice("roster", f"The store verdict of {listed(names)} changed.")
