"""The columns of the open-data tables. The CSV headers, the data package and the data page all come from here."""

from typing import Literal, NamedTuple

from index.models import Result, Verdict, Window


class Column(NamedTuple):
    name: str
    type: Literal["string", "integer", "number", "boolean", "date", "datetime"]  # as in Table Schema
    description: str
    optional: bool = False  # whether a cell can be empty
    values: tuple[str, ...] = ()  # all that it can hold, if that is a fixed list


def _trend(name: str, label: str) -> tuple[Column, ...]:
    return (
        Column(
            f"{name}_change",
            "string",
            f"The {label}: up, down, or noise if chance explains it. Empty without enough history.",
            optional=True,
            values=tuple(Result.Change.values),
        ),
        Column(f"{name}_windows", "integer", f"The windows on each side of the {label}.", optional=True),
        Column(f"{name}_before", "number", "The score pooled over the earlier side.", optional=True),
        Column(f"{name}_after", "number", "The score pooled over the later side.", optional=True),
        Column(
            f"{name}_interval_low", "number", "The low end of the difference’s 90% interval.", optional=True
        ),
        Column(f"{name}_interval_high", "number", "The high end of that interval.", optional=True),
    )


# Every table starts with these and ends with SIMULATED.
WINDOW = (
    Column("industry", "string", "The industry’s permanent id, as in its URL."),
    Column("window", "string", "The window’s id: its date, followed by -2 for that day’s second, and so on."),
    Column("date", "date", "The day the window began, in UTC."),
)
SIMULATED = Column("simulated", "boolean", "Whether the brands and answers are invented.")
ANSWER = (
    Column("question_id", "integer", "The question’s id, which is the same in every window that asks it."),
    Column("assistant", "string", "The assistant’s id."),
)
BRAND = (
    Column("brand", "string", "The brand’s name at the time."),
    Column("slug", "string", "The brand’s permanent id, which survives a change of name."),
)

WINDOWS = (
    Column("industry_name", "string", "The industry’s name today."),
    Column("previous", "string", "The id of the industry’s previous window.", optional=True),
    Column(
        "kind",
        "string",
        "scan if we asked the assistants, import if the answers were collected elsewhere.",
        values=(Window.Kind.SCAN.value, Window.Kind.IMPORT.value),
    ),
    Column("open", "boolean", "Whether every tracked brand has a score, and not only the Shopify stores."),
    Column("matcher", "integer", "The version of the rules that find brands in answers."),
    Column("method", "integer", "The version of the statistical method."),
    Column("question_set", "integer", "The version of the industry’s questions."),
    Column("question_count", "integer", "The number of questions."),
    Column("answers", "integer", "The number of answers, from all assistants."),
    Column("errors", "integer", "Requests that failed or were refused. They are not counted."),
    Column("timeouts", "integer", "Requests that timed out. They are not counted."),
    Column(
        "notices", "string", "What else changed since the previous window, such as a model.", optional=True
    ),
    Column(
        "not_asked",
        "integer",
        "Questions that were never sent. Empty in older windows, where they are errors.",
        optional=True,
    ),
    Column(
        "withdrawn",
        "string",
        "The date and reason, if the window was withdrawn. Leave such a window out of any analysis.",
        optional=True,
    ),
)

SCORES = (
    *BRAND,
    Column("domain", "string", "The domain of the brand’s store.", optional=True),
    Column(
        "verdict",
        "string",
        "The store check at the time: shopify, not_shopify or unreachable. Empty if it was not checked.",
        optional=True,
        values=tuple(Verdict.values),
    ),
    Column("mentions", "integer", "The number of answers that name the brand."),
    Column("answers", "integer", "The number of answers in the window."),
    Column(
        "score",
        "number",
        "The Visibility Score: 100 × mentions ÷ answers, to one decimal, with halves rounded up."
        " Empty unless the verdict is shopify or the window is open.",
        optional=True,
    ),
    Column(
        "rank",
        "integer",
        "Its place by mentions among the brands with a score. Ties share a rank. Empty if it was never named.",
        optional=True,
    ),
    Column("average_position", "number", "Its mean position in the answers that name it.", optional=True),
    Column("questions_hit", "integer", "The number of questions with an answer that names it."),
    Column("previous_rank", "integer", "Its rank in the previous window.", optional=True),
    Column("interval_low", "number", "The low end of the score’s 90% interval.", optional=True),
    Column("interval_high", "number", "The high end of that interval.", optional=True),
    Column("rank_interval_low", "integer", "The best rank in the rank’s 90% interval.", optional=True),
    Column("rank_interval_high", "integer", "The worst rank in that interval.", optional=True),
    Column(
        "change",
        "string",
        "Since the previous window: up, down, or noise if chance explains it. Empty if they cannot be compared.",
        optional=True,
        values=tuple(Result.Change.values),
    ),
    *_trend("trend", "trend"),
    *_trend("long_trend", "long trend"),
)

ANSWERS = (
    *ANSWER,
    Column("question", "string", "The question, as it was asked."),
    Column("assistant_name", "string", "The assistant’s name at the time."),
    Column("model", "string", "The model, as the assistant reported it.", optional=True),
    Column("searched", "boolean", "Whether it searched the web. Empty if that is unknown.", optional=True),
    Column("asked_at", "datetime", "When it was asked, in UTC.", optional=True),
    Column("sha256", "string", "The SHA-256 hash of the answer’s text in UTF-8."),
    Column(
        "text_status",
        "string",
        "public if the text is in the window’s bundle. If withheld or purged, its sources are left out too.",
        values=("public", "withheld", "purged"),
    ),
)

MENTIONS = (
    *ANSWER,
    *BRAND,
    Column("position", "integer", "Its place among the tracked brands in the answer, from 1."),
    Column("text", "string", "The words that matched. Empty unless the answer is public.", optional=True),
    Column("doubtful", "boolean", "Whether the match could be an ordinary word. It counts either way."),
)

CITATIONS = (
    *ANSWER,
    Column("position", "integer", "Its place among the answer’s sources, from 1."),
    Column("url", "string", "The URL, as the assistant gave it. It can be a redirect.", optional=True),
    Column("title", "string", "The page’s title, as the assistant gave it.", optional=True),
    Column("domain", "string", "The host that the source is credited to.", optional=True),
    Column("site", "string", "That host without its subdomain.", optional=True),
)

SEARCHES = (
    *ANSWER,
    Column("position", "integer", "Its place among the answer’s searches, from 1."),
    Column("query", "string", "What the assistant searched for, as it reported."),
)

PRODUCTS = (
    *ANSWER,
    Column("position", "integer", "Its place among the answer’s products, from 1."),
    Column("source", "string", "card if an app showed it on one, or else text.", values=("card", "text")),
    Column("title", "string", "Its name, as the answer shows it."),
    Column("slug", "string", "Its brand’s permanent id. Empty unless we track the brand.", optional=True),
    Column("product", "string", "The store’s title for it, without its color.", optional=True),
    Column("price", "number", "The price that the answer gives, or the low end of a range.", optional=True),
    Column("currency", "string", "That price’s currency, such as USD.", optional=True),
    Column("seller", "string", "The seller that the answer gives.", optional=True),
    Column(
        "own_store", "boolean", "Whether the brand is the seller. Empty if that is unknown.", optional=True
    ),
    Column(
        "store_price", "number", "The store’s nearest price, or with no price, its lowest.", optional=True
    ),
    Column("store_currency", "string", "The store’s currency.", optional=True),
    Column("store_url", "string", "The product’s page at the store.", optional=True),
    Column("store_date", "date", "The day that the store’s feed was read, in UTC.", optional=True),
    Column(
        "problem",
        "string",
        "price if the price is more than 10% from all of the store’s, or sold_out if nothing is in stock.",
        optional=True,
        values=("price", "sold_out"),
    ),
)
