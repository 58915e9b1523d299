import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.errors import UserError
from index.files.catalog import BrandRow, IndustryRow, QuestionRow, read_catalog, starter_files
from tests.data import shared

HEADER = "industry,name,domain,aliases,except\n"
TOML = """\
name = "Green tea"
open = true
questions = [
  { form = "need", text = "Best tea for mornings?" },
  "Which tea is cheapest?",
]

[[brands]]
name = "Fernly"
domain = "https://www.Fernly.example/shop"
aliases = ["Fernly Tea"]
except = ["Fernly Road"]
"""


def test_brands_and_questions_are_told_apart_by_their_columns(saved):
    brands = saved(
        "Category;Brand;Website;Alias;Exceptions\nPet  food;Fernly;www.fernly.example/a;F1 | F2|;-", "a"
    )
    questions = saved("Industry,Question,Form\nPet food,Best\xa0kibble?,Need\n", "b")

    catalog = read_catalog([brands, questions])

    assert catalog.brands == [
        BrandRow("Pet food", "Fernly", "fernly.example", ("F1", "F2"), (), f"{brands}, row 2")
    ]
    assert catalog.questions == [QuestionRow("Pet food", "Best kibble?", "need", f"{questions}, row 2")]
    assert (catalog.industries, catalog.warnings) == ([], [])


def test_a_value_that_spells_a_heading_starts_no_new_table(saved):
    questions = saved("Question,Form\nWho makes the best kibble?,Brand\nBest kibble?,Need\n", "a")
    brands = saved("Type,Name\nCompany,Fernly\nShop,Oakwell\n", "b")

    catalog = read_catalog([questions, brands], industry="Pet food")

    assert [(row.text, row.form) for row in catalog.questions] == [
        ("Who makes the best kibble?", "brand"),
        ("Best kibble?", "need"),
    ]
    assert [row.name for row in catalog.brands] == ["Fernly", "Oakwell"]
    with pytest.raises(UserError, match="row 2: the question is empty"):
        read_catalog([saved("question,form\n,brand\nBest kibble?,need\n", "c")], industry="Pet food")


@pytest.mark.parametrize("rest", ["question\nBest kibble?", "form,query\n,Best kibble?"])
def test_questions_may_follow_brands_in_one_file(saved, rest):
    catalog = read_catalog([saved(f"name,domain\nFernly,fernly.example\n{rest}\n")], industry="Pet food")

    assert [row.name for row in catalog.brands] == ["Fernly"]
    assert [row.text for row in catalog.questions] == ["Best kibble?"]


def test_a_list_with_the_wrong_separator_is_pointed_out(saved):
    (warning,) = read_catalog([saved(HEADER + 'tea,Fernly,,"F1, F2",')]).warnings
    assert 'row 2: "F1, F2" was read as one phrase' in warning


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + ",Fernly", "row 2: the industry is empty"),
        (HEADER + "tea,,fernly.example", "row 2: the name is empty"),
        (HEADER + "tea,???", "row 2: the name .* could never match"),
        (HEADER + "tea,Fernly,,F|...", "row 2: the alias .* could never match"),
        (HEADER + "tea,Fernly,fernly", "row 2: .*is not a domain"),
        (HEADER + "tea," + "a" * 101, "row 2: .*the limit is 100"),
        (HEADER + "tea,Fern\x07ly\n" + "tea,Oakwell\n" * 9, r"row 2: .*control character \(U\+0007\)"),
        ("industry,question\ntea," + "a" * 501, "row 2: .*the limit is 500"),
        ("industry,question,form\ntea,Best?,want", 'row 2: the form "want" is not known'),
        ("industry,question,brand\ntea,Best?,Fernly", "row 1: .*both brands and questions"),
    ],
)
def test_a_wrong_row_is_named(saved, text, message):
    with pytest.raises(UserError, match=f"brands.csv, {message}"):
        read_catalog([saved(text)])


def test_one_bad_file_does_not_hide_the_next(saved):
    paths = [saved("", "a.csv"), saved("name =", "b.toml"), saved(HEADER + "tea,", "c.csv")]
    with pytest.raises(UserError, match=r"a\.csv: .*\n.*b\.toml: .*\n.*c\.csv, row 2: "):
        read_catalog(paths)


def test_toml_holds_a_whole_industry(saved):
    path = saved(TOML.replace(" = ", "\xa0= ").encode("utf-16"), "tea.TOML")

    catalog = read_catalog([path])

    assert catalog.industries == [IndustryRow("", "Green tea", "", True, False, str(path))]
    assert catalog.questions == [
        QuestionRow("Green tea", "Best tea for mornings?", "need", f"{path}, question 1 (line 4)"),
        QuestionRow("Green tea", "Which tea is cheapest?", "", f"{path}, question 2 (line 5)"),
    ]
    assert catalog.brands == [
        BrandRow(
            "Green tea",
            "Fernly",
            "fernly.example",
            ("Fernly Tea",),
            ("Fernly Road",),
            f"{path}, brand 1 (line 9)",
        )
    ]


def test_toml_rows_go_by_the_slug_where_there_is_one(saved):
    catalog = read_catalog([saved('slug = "tea"\n' + TOML, "tea.toml")])
    assert {row.industry for row in [*catalog.questions, *catalog.brands]} == {"tea"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name = "Green tea"', "", '"name" is missing'),
        ("open = true", 'open = "yes"', '"open" must be true or false'),
        ("open = true", "open = yes", "not valid TOML.*line 2"),
        ("open = true", 'slug = "Green Tea"', "must be lower-case"),
        ("aliases", "alias", r'brand 1 \(line 9\): the key "alias" is not known here. Is "aliases" meant'),
        ('["Fernly Tea"]', '"Fernly Tea"', '"aliases" must be a list'),
        ('["Fernly Tea"]', "[1800]", 'every item of "aliases" must be text'),
        ("except =", "questions =", "Move it above"),
        ('"Which tea is cheapest?"', "7", "question 2: .*must be a table"),
    ],
)
def test_a_wrong_toml_key_or_type_is_named(saved, old, new, message):
    with pytest.raises(UserError, match=f"tea.toml.*{message}"):
        read_catalog([saved(TOML.replace(old, new), "tea.toml")])


names = st.from_regex(r"B[a-zé'&,\"]{1,8}( [A-Z0-9]{1,4})?", fullmatch=True)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(
    st.lists(st.tuples(names, st.lists(names, max_size=3, unique=True).map(tuple)), min_size=1, max_size=4)
)
def test_toml_and_a_table_give_the_same_brands(saved, brands):
    table = "industry\tname\taliases\n" + "".join(f"tea\t{n}\t{'|'.join(a)}\n" for n, a in brands)
    toml = 'name = "tea"\n' + "".join(
        f"[[brands]]\nname = {json.dumps(n)}\naliases = {json.dumps(a)}\n" for n, a in brands
    )
    catalog = read_catalog([saved(table), saved(toml, "tea.toml")])
    assert [(brand.name, brand.aliases) for brand in catalog.brands] == brands * 2


def test_the_real_tables_are_read_whole():
    catalog = read_catalog([shared("answers/brands.csv"), shared("answers/questions.csv")])
    assert (len(catalog.brands), len(catalog.questions), catalog.warnings) == (295, 88, [])
    assert catalog.questions[11].text == '55" television below $1000'


def test_the_starter_files_are_found_and_read():
    files = starter_files()
    assert files == sorted(files)
    assert len(read_catalog(files).industries) == len(files) > 0


def test_strict_names_are_read_from_tables_and_toml(saved):
    table = saved("industry,name,aliases,Strict\ntea,Up Tea,Up|UP|Rise,Up | rise\ntea,Fernly,,-", "a.csv")
    toml = saved(TOML + 'strict = ["Fernly"]', "b.toml")
    assert [row.strict for row in read_catalog([table, toml]).brands] == [("Up", "Rise"), (), ("Fernly",)]


def test_a_strict_name_must_be_a_name_of_the_brand(saved):
    with pytest.raises(UserError, match=r'row 2: "strict" lists "yes", which is not .* such as "Rise"'):
        read_catalog([saved("industry,name,strict\ntea,Rise,yes")])


def test_only_a_misspelling_of_strict_is_taken_for_it(saved):
    assert (
        read_catalog([saved("industry,name,District,Restricted\ntea,Rise,North,no")]).brands[0].strict == ()
    )
    with pytest.raises(UserError, match='"strcit" looks like "strict"'):
        read_catalog([saved("industry,name,strcit\ntea,Rise,Rise")])
