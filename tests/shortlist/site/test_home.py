import pytest

from index.catalog.edits import SaveIndustry
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window


@pytest.mark.parametrize(("count", "is_grouped"), [(8, False), (9, True)])
def test_many_industries_are_listed_under_their_headings(read, count, is_grouped):
    for number in range(count):
        industry = make_industry(f"kind-{number}", brands=["Fernly"], questions=1)
        edit_catalog(SaveIndustry(industry, {"group": ["", "Yard <b>", "Pantry"][number % 3]}))
        make_window(industry, {"chatgpt": ["Fernly"]})
    text = read("/").text
    wanted = ["Pantry Kind 2", "Kind 5", "Yard <b> Kind 1", "Kind 4", "Other industries Kind 0"]
    places = [text.find(words) for words in wanted]
    assert (-1 not in places and places == sorted(places)) == is_grouped
    assert all(f"Kind {number}" in text for number in range(count))
