"""How many of the brands that a window's answers name were on its roster, as far as discovery can tell."""

from django.db.models import Q

from index.models import Window
from index.text.phrases import count_of
from scans.discovery.models import Candidate
from scans.discovery.name_extraction import PURPOSE
from scans.models import Call


def describe(window: Window) -> str:
    """Return the share as "12 of 15 (80%)", or "" if discovery has not read the window or it names no brand."""
    names = Candidate.objects.named_in(window)
    was_read = Call.objects.filter(batch__window=window, batch__purpose=PURPOSE, state=Call.State.DONE)
    if not window.published_at or not (names.exists() or was_read.exists()):
        return ""
    held = window.results.exclude(mentions=0).count()
    undecided = names.undecided()
    likely = undecided.filter(kind__in=[Candidate.Kind.BRAND, Candidate.Kind.CARD], parent="")
    joined = Q(status=Candidate.Status.JOINED) & ~Q(brand__in=window.roster.values("brand"))
    if not (named := held + likely.count() + names.filter(joined).count()):
        return ""
    share = f"{held} of {named} ({held / named:.0%})"
    guesses = undecided.filter(kind=Candidate.Kind.GUESS).count()
    return f"{share}, not counting {count_of(guesses, 'guessed name')}" if guesses else share
