from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.files.dates import DateColumn

SEEDED = settings(derandomize=True, database=None, deadline=None)
moments = st.integers(1_100_000_000, 4_000_000_000).map(lambda seconds: datetime.fromtimestamp(seconds, UTC))


def read(value, *others):
    return DateColumn([value, *others]).read(value)


@pytest.mark.parametrize(
    "value",
    [
        *("2025-05-24", "May 24, 2025", "24 May 2025", "Saturday, May 24th, 2025", "24-May-25", "24MAY2025"),
        *(
            "2025/05/24",
            "2025.5.24",
            "24.05.2025",
            "24. 5. 2025",
            "5/24/2025",
            "5/24/25",
            "20250524",
            "45801",
        ),
    ],
)
def test_a_day_in_any_spelling(value):
    assert read(value) == datetime(2025, 5, 24, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        *("2025-05-24T15:56:04Z", "2025-05-24 15:56:04", "2025-05-24T17:56:04+02:00", "1748102164"),
        *("1748102164000", "45801.663935", "5/24/2025 3:56:04 PM", "15:56:04 24/05/2025", "20250524155604"),
        *("2025-05-24 15:56:04 UTC", "May 24, 2025 at 11:56:04 am EDT", "Sat, 24 May 2025 15:56:04 GMT"),
        "Sat May 24 2025 17:56:04 GMT+0200 (Central European Summer Time)",
        "24.05.2025 17:56:04 UTC+2",
    ],
)
def test_a_moment_in_any_spelling(value):
    assert read(value) == datetime(2025, 5, 24, 15, 56, 4, tzinfo=UTC)


@SEEDED
@given(
    moments,
    st.integers(-11, 13),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%B %d, %Y", "%a %d %b %Y"]),
    st.sampled_from([" %H:%M:%S%z", " %I:%M:%S %p %z"]),
)
def test_a_written_moment_reads_back(moment, hours, day, time):
    local = moment.astimezone(timezone(timedelta(hours=hours)))
    proof = datetime(2025, 5, 24, tzinfo=UTC).strftime(day)
    result = read(local.strftime(day + time), proof)
    assert (result, result.tzinfo) == (moment, UTC)


@SEEDED
@given(st.text("0123456789 -/.:+TZMayUC", max_size=25))
def test_any_text_gives_a_moment_or_the_fix(value):
    try:
        assert read(value).tzinfo is UTC
    except ValueError as error:
        assert "Write it like 2025-05-24" in str(error)


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (["03/06/2025", "2025-05-24"], "could be 2025-06-03 or 2025-03-06, and no other date shows which"),
        (["03/06/2025", "24/05/2025", "05/24/2025"], "the other dates use both orders"),
        (["31/02/2025"], "is not a date"),
        (["May 24"], "has no year"),
        (["May 2025"], "has no day"),
        (["2025-05"], "needs a day"),
        (["5/24"], "needs a day"),
        (["2025"], "needs a day"),
        (["15:56"], "needs a day"),
        (["25-05-24"], "four-digit year"),
        (["2025-24-05"], "is not a date"),
        (["Saturday"], "is not a date"),
        (["Sat May 2025"], "has no day"),
        (["2025-05-24 10:00 IST"], "time zone IST"),
        (["1970-01-01"], "not between 2000 and 2099"),
    ],
)
def test_a_date_is_never_guessed(column, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        read(*column)
    assert f'"{column[0]}"' in str(caught.value)
