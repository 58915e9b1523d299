from dataclasses import replace

import pytest

from audits import products
from audits.product_file import Rival, read_product
from index.errors import UserError
from tests.audits.building import parlo
from tests.factories import make_industry

HEAD = 'name = "Talktern"\ncategory = "live chat"\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (path := tmp_path / "product.toml").write_text(text, encoding=encoding)
        return read_product(path)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_cleaned_as_it_is_read(read, encoding):
    lines = 'domain = "https://WWW.Talktern.example/"\r\nkind = "Store"\r\nplatforms = ["Shopify", ""]\r\n'
    found = read(f'{HEAD}{lines}competitors = ["Café", {{name = "B2", packages = ["@b2/chat"]}}]', encoding)
    assert (found.slug, found.domain, found.kind) == ("talktern", "talktern.example", "store")
    assert (found.platforms, found.competitors) == (
        ["shopify"],
        [Rival("Café"), Rival("B2", packages=["@b2/chat"])],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "Talktern"', '"category" is missing'),
        (f'{HEAD}alias = ["x"]', 'Is "aliases" meant?'),
        (f'{HEAD}aliases = "x"', "must be a list"),
        (f'{HEAD}kind = "app"', "is not known"),
        (f'{HEAD}packages = ["../x"]', "not the name of an npm package"),
        (f'{HEAD}competitors = ["A1", 2]', "competitor 2"),
        (f'{HEAD}[[competitors]]\nname = "A1"\nplatforms = []', "Move it above the first"),
        (f'{HEAD}[[competitors]]\nname = "A1"\ndomain = "127.0.0.1"', "is not a domain"),
        ("name = Talktern", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_a_file_updates_its_product_but_not_a_namesake(db, read):
    described = read(f'{HEAD}domain = "talktern.example"\ncompetitors = ["A1"]')
    first = products.save_product(described=described)
    again = products.save_product(described=replace(described, competitors=[Rival("B2")]))
    assert (again, [competitor.name for competitor in again.competitors.all()]) == (first, ["B2"])
    with pytest.raises(UserError, match="another product"):
        products.save_product(described=replace(described, domain="other.example"))
    with pytest.raises(UserError, match="claimed twice"):
        products.save_product(described=replace(described, competitors=[Rival("B2", aliases=["talktern"])]))


def test_a_file_about_a_listed_brand_borrows_from_the_index(db, read):
    make_industry()
    described = read(
        'name = "Fernly"\ndomain = "fernly.example"\ncategory = "tea"\ncompetitors = ["Oakwell"]'
    )
    subject = products.subject_of(products.save_product(described=described))
    assert [each.domain for each in (*subject.competitors, *subject.others)] == [
        "oakwell.example",
        "mossgrove.example",
    ]


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("parlo", "Parlo Chat"),
        ("The Helpwren suite", "Helpwren"),
        ("Hero Pro", "Hero"),
        ("Pizza Hero", "Pizza Hero"),
    ],
)
def test_a_readers_name_gets_our_spelling(db, name, spelling):
    product = parlo()
    product.competitors.create(name="Hero")
    assert products.subject_of(product).spelling_of(name) == spelling
