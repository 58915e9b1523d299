"""A study's deviation log, and the events that are logged automatically."""

from django.utils import timezone

from index.errors import UserError
from index.files.values import one_line
from index.models import PanelMember, Window
from index.models.windows import text_hash
from stability.models import Deviation, Label, Study, Wave

LONGEST_NOTE = 2000


def note(*, study: Study, text: str) -> Deviation:
    """Add an entry written by staff."""
    try:
        text = one_line(text, "deviation", limit=LONGEST_NOTE)
    except ValueError as error:
        raise UserError(str(error)) from None
    return Deviation.objects.create(study=study, at=timezone.now(), text=text)


def log(study: Study, text: str) -> None:
    """Add an automatic entry, unless the log already has it."""
    Deviation.objects.get_or_create(
        study=study, key=text_hash(text), defaults={"at": timezone.now(), "text": text}
    )


def _wave(window: Window) -> Wave | None:
    return window.wave if window.kind == Window.Kind.STUDY else None


def window_held(*, window: Window) -> None:
    if wave := _wave(window):
        log(wave.study, f"{wave} was held. {window.held_because}")


def window_abandoned(*, window: Window) -> None:
    if wave := _wave(window):
        log(wave.study, f"{wave} was abandoned, and its answers are left out.")


def window_published(*, window: Window) -> None:
    if not (wave := _wave(window)):
        return
    study = wave.study
    for notice in window.notices:
        log(study, f"{wave}: {notice['text']}")
    last = window.answers.latest("asked_at").asked_at
    if last and last.date() > window.date:
        log(study, f"{wave} began on {window.date}, and its last answer came on {last.date()}.")
    if window.matcher_version != study.plan["matcher"]:
        log(study, f"Matcher {window.matcher_version} took the place of matcher {study.plan['matcher']}.")

    members = PanelMember.objects.filter(window__wave__study=study, answer_count__gt=0)
    for member in members.filter(window=window):
        before = (
            members.filter(slug=member.slug).exclude(window=window).order_by("window__published_at").last()
        )
        _log_models(wave, member.name, before.reported_models if before else [], member.reported_models)


def wave_labeled(wave: Wave, unlabeled: int) -> None:
    if unlabeled:
        log(wave.study, f"{wave}: {unlabeled} of its answers could not be labeled.")
    labels = Label.objects.filter(classifier__study=wave.study).exclude(model="")
    own = labels.filter(mention__answer__window=wave.window)
    first = own.order_by("id").first()
    last = labels.filter(pk__lt=first.pk).order_by("id").last() if first else None
    earlier = labels.filter(mention__answer__window=last.mention.answer.window_id) if last else labels.none()
    # There is more than one model when an assistant's text is withheld, since its own vendor labels it.
    before, now = (sorted(rows.values_list("model", flat=True).distinct()) for rows in (earlier, own))
    _log_models(wave, "The classifier", before, now)


def _log_models(wave: Wave, who: str, before: list[str], now: list[str]) -> None:
    if now and before and set(now) != set(before):
        log(wave.study, f"{wave}: {who} reported the model {', '.join(now)}, after {', '.join(before)}.")
    elif len(now) > 1 and not before:
        log(wave.study, f"{wave}: {who} reported several models: {', '.join(now)}.")
