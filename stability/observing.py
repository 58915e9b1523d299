"""From stored windows and labels to what the analysis reads."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from index.models import Answer, Industry, Mention, RosterEntry, Window
from stability.analysis.records import Observed, Place
from stability.classifiers import Subject
from stability.models import Classifier, Label

# An industry's report covers a quarter, so that years of windows cost no more than one.
PERIOD = timedelta(days=91)
FEWEST_WINDOWS, MOST_WINDOWS = 6, 40


def windows_of(subject: Subject) -> list[Window]:
    """Those that its report covers, oldest first."""
    if not isinstance(subject, Industry):
        waves = Window.objects.filter(wave__study=subject, status=Window.Status.PUBLISHED)
        return list(waves.select_related("industry").order_by("date", "id"))
    newest = list(subject.windows.public().newest_first()[:MOST_WINDOWS])
    return [
        window
        for number, window in enumerate(newest)
        if number < FEWEST_WINDOWS or newest[0].date - window.date <= PERIOD
    ][::-1]


def observed(windows: Sequence[Window]) -> list[Observed]:
    """Each answer, with the labels of the newest classifier that has read it."""
    slugs, held = {}, defaultdict(set)
    for pk, window, slug in RosterEntry.objects.filter(window__in=windows).values_list(
        "pk", "window", "slug"
    ):
        slugs[pk] = slug
        held[window].add(slug)
    rosters = {window: frozenset(brands) for window, brands in held.items()}

    all_labels = Label.objects.filter(mention__answer__window__in=windows).order_by("classifier_id")
    labels = {
        row[0]: row[1:]
        for row in all_labels.values_list("mention", "classifier", "kind", "use_case", "wording")
    }
    used = Classifier.objects.filter(pk__in={label[0] for label in labels.values()})
    names = {each.pk: str(each) for each in used}

    places, read_by, unsorted = defaultdict(list), {}, set()
    mentions = Mention.objects.filter(answer__window__in=windows)
    for pk, answer, entry, position in mentions.values_list("pk", "answer", "entry", "position"):
        classifier, kind, use_case, wording = labels.get(pk, (0, "", "", ""))
        places[answer].append(Place(slugs[entry], position, kind, use_case or "", wording))
        read_by[answer] = classifier
        if use_case is None:
            unsorted.add(answer)

    columns = ("member__slug", "question__text", "question__form", "question__industry__slug", "model")
    answers = Answer.objects.filter(window__in=windows).order_by("id")
    rows = list(answers.values_list("pk", "window", "member", *columns))
    # An answer that names nobody needs no call. It counts as labeled when its neighbors are.
    neighbors: dict[int, int] = defaultdict(int)
    for pk, _, member, *_ in rows:
        neighbors[member] = max(neighbors[member], read_by.get(pk, 0))
    by_pk = {window.pk: window for window in windows}
    return [
        Observed(
            assistant=assistant,
            question=question,
            date=by_pk[window].date,
            places=tuple(places[pk]),
            classifier=names.get(read_by.get(pk, neighbors[member]), ""),
            industry=industry,
            form=form,
            run=by_pk[window].key,
            model=model,
            roster=rosters.get(window, frozenset()),
            use_cases_known=pk not in unsorted,
        )
        for pk, window, member, assistant, question, form, industry, model in rows
    ]
