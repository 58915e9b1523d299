import pytest

from index.method.names import fold, is_case_sensitive


@pytest.mark.parametrize(
    "spellings",
    [
        ("Fernly", "FERNLY", " fernly ", "Fernly®", "Fernly™", "Fernly (TM)", "Fern\xadly", "Ｆｅｒｎｌｙ"),
        ("Norby's Pick", "Norby’s Pick", "Norbys  Pick", "NORBYʼS\xa0PICK", "NorbysPick"),
        ("Wren & Alder", "Wren and Alder", "Wren&Alder", "Wren + Alder", "WREN AND ALDER"),
        ("Gröna", "Grona", "Gro\u0308na"),
        ("Sørvik Weiß", "SORVIK WEISS"),
        ("Dr. Loam", "Dr Loam", "Dr.Loam", "Dr\x00Loam"),
        ("Fern+", "FERN +", "Fern®+"),
        ("Ёлка", "ЁЛКА"),
    ],
)
def test_spellings_of_one_name_fold_alike(spellings):
    assert len({fold(spelling) for spelling in spellings}) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [("Fern+", "Fern"), ("o.w.l.", "Owl"), ("ZB1", "ZB10"), ("Мой", "Мои"), ("がき", "かき"), ("काम", "कम")],
)
def test_different_names_fold_apart(one, other):
    assert fold(one) != fold(other)


@pytest.mark.parametrize("name", ["花西子", "설화수", "ёлка", "हिमालय"])
def test_other_scripts_keep_their_letters(name):
    assert fold(name) == name


@pytest.mark.parametrize("name", ["", "  ", "®", "+", "&", "...", "'", "🌿", "\u200b"])
def test_a_name_that_cannot_match_folds_to_nothing(name):
    assert fold(name) == ""


@pytest.mark.parametrize(
    "name",
    [
        "Quince",
        "Caraway",
        "Parachute",
        "Ritual",
        "Purple",
        "Café",
        "Made In",
        "Our Place",
        "The Farmer's Dog",
    ],
)
def test_ordinary_words_and_everyday_phrases_mind_case(name):
    assert is_case_sensitive(name)


@pytest.mark.parametrize(
    "name",
    [
        "Nike",
        "Sony",
        "Casper",
        "ILIA",
        "Vital Proteins",
        "Tuft & Needle",
        "Bank of America",
        "A.P.C.",
        "Fern+",
    ],
)
def test_other_names_ignore_case(name):
    assert not is_case_sensitive(name)
