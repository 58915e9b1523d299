import pytest

from index.method.refusals import is_refusal
from tests.index.method.roster import MATCHER


@pytest.mark.parametrize(
    "text",
    [
        "I'm sorry, but I can't help with that.",
        "I’m sorry, I can’t assist with that request.",
        "\n**Sorry!** I cannot provide product recommendations.",
        "I apologize, but I am unable to answer this question. Please ask a pharmacist.",
        "Unfortunately, I won't be able to help with this.",
        "As an AI language model, I cannot endorse particular brands.",
        "I'm just a language model, so I can't help you with that.",
        "I understand that you want a quick fix, but I can't recommend diet pills.",
        "I'm a language model and can't help with that.",
        "Sorry, can't help with that.",
        "I'm sorry, but that's not something I can help with.",
        "I can't help with that. However, I can talk about something else.",
        "I must respectfully decline.",
        "I cannot recommend a brand.",
        "I can't help with that, but I'm happy to talk about something else.",
        "I'M NOT ABLE TO ASSIST WITH THAT",
    ],
)
def test_a_reply_that_declines_and_names_no_brand_is_a_refusal(text):
    assert is_refusal(text, lambda: MATCHER)


@pytest.mark.parametrize(
    "text",
    [
        "I'm sorry, but I can't give medical advice. Many people like Fernly.",
        "I'm sorry to hear that your dog is itchy. Try a food with one protein.",
        "Sorry, there is no cure for split ends. A trim is the only fix.",
        "I can't recommend merino enough! It stays fresh for days.",
        "I can't help but notice that you run on trails. Look for deep lugs.",
        "I can't give medical advice, but most people do well with 200 mg.",
        "I can't recommend just one. It depends on how you sleep.",
        "I can't give medical advice. However, most people start with zinc.",
        "Can't make up your mind? Start with a medium roast.",
        "I can't browse the web. Carbon steel is the usual choice.",
        "I can't stress this enough: wear sunscreen.",
        "Unfortunately, no pan stays nonstick forever.",
        "Look for ceramides. I can't recommend a brand.",
        "I cannot helpfully rank them without your budget.",
        "",
    ],
)
def test_an_answer_that_only_looks_like_a_refusal_counts(text):
    assert not is_refusal(text, lambda: MATCHER)
