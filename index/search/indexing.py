"""Stores the words that search finds an industry by. Publishing, withdrawing and purging call this."""

import json
from collections import Counter, defaultdict

from django.db import transaction

from index.locks import lock_industry
from index.models import Answer, Industry, SearchWords
from index.models.catalog import lasting_id_of
from index.models.windows import text_hash
from index.sources.recent import RECENT
from index.text.search_words import words_in

MOST_WORDS = 400  # of one assistant's answers to one question


@transaction.atomic
def index_industry(industry: Industry) -> None:
    """Store the latest public window's questions, with the words of their answers in recent public windows."""
    if industry.private:  # a client has no search
        return
    # Without the lock, a publication could store words that a purge is erasing.
    lock_industry(industry.pk)
    windows = list(industry.windows.public().select_related("question_set").newest_first()[:RECENT])
    if not windows:
        SearchWords.objects.filter(industry=industry).delete()
        return
    counts: dict[int, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    answers = Answer.objects.filter(window__in=windows).exclude(text="").order_by("-pk")
    for question, assistant, text in answers.values_list(
        lasting_id_of("question"), "member__assistant", "text"
    ):
        counts[question][assistant].update(filter(str.isalpha, words_in(text)))
    questions = [
        {
            "id": question.pk,
            "text": question.text,
            "words": {
                str(assistant): dict(words.most_common(MOST_WORDS))
                for assistant, words in counts[question.lasting_id].items()
            },
        }
        for question in windows[0].question_set.questions()
    ]
    SearchWords.objects.update_or_create(
        industry=industry, defaults={"questions": questions, "digest": text_hash(json.dumps(questions))}
    )


def index_missing() -> None:
    for industry in Industry.objects.visible().filter(search_words=None, windows__isnull=False).distinct():
        index_industry(industry)
