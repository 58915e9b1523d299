from index.files.records import BrandRow
from stability.observing import observed
from tests.factories import make_industry, make_window


def test_a_new_alias_does_not_look_like_drift(db):
    answers = {"chatgpt": ["Oakwell, or Frondco."]}
    first = make_window(make_industry(questions=1), answers)
    industry = make_industry(
        questions=1, brands=[BrandRow("teas", "Fernly", "fernly.example", ("Frondco",), (), "test")]
    )
    before, after = observed([first, make_window(industry, answers)])
    assert [place.brand for place in after.places] == ["oakwell", "fernly"]
    assert before.roster & after.roster == {"oakwell", "mossgrove"}
