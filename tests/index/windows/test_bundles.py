import copy
import json
import random
from functools import reduce
from operator import getitem

import pytest

from index.errors import UserError
from index.method.verify import verify
from index.method.verify_format import digest
from index.models import Assistant, Brand, Industry, Listing, Question, Window
from index.models.windows import text_hash
from index.windows.bundles import bundle_data, bundle_json
from tests.factories import make_industry, make_window
from tests.shared_rows import built_once

SOURCES = [{"domain": "blog.example", "url": "https://blog.example/", "title": "Thé"}]
VERDICTS = {"Mossgrove": "not_shopify", "Quillon": ""}


@built_once
def window():
    """It has a rise, a fall, a merge, a brand that dropped out, an error, and text that is not public."""
    teas = make_industry(
        brands=("Fernly", "Oakwell", "Mossgrove", "Quillon", "Tarnby", "Élan Vert"), questions=8
    )
    before = {"chatgpt": ["Oakwell, Tarnby"] * 7 + ["Élan Vert"], "gemini": ["Oakwell"] * 8}
    make_window(teas, before, verdicts=VERDICTS)
    Brand.objects.filter(slug="elan-vert").update(merged_into=Brand.objects.get(slug="fernly"))
    now = {
        "chatgpt": ["🍵 **Fernly** beats Oakwell.", "Mossgrove, Quillon, Fernly", *["Fernly"] * 6],
        "gemini": ["Secretly, fernLY.", *["Fernly"] * 6, None],
    }
    return make_window(teas, now, verdicts=VERDICTS, citations=SOURCES, raw={"id": "raw-reply"})


@pytest.fixture
def data(window):
    return json.loads(bundle_json(window))


def resealed(data):
    """As a careful tamperer would leave it."""
    for answer in data["answer_records"]:
        answer["sha256"] = text_hash(answer["text"]) if answer["text"] else answer["sha256"]
    return json.dumps(data | {"sha256": digest(data)}).encode()


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[key], (*path, key))
    else:
        yield path, value


def changed(data, path, value):
    data = copy.deepcopy(data)
    reduce(getitem, path[:-1], data)[path[-1]] = value
    return data


def test_a_bundle_verifies_with_no_database_and_says_what_it_could_not_match(shell, window, data):
    assert [row["change"] for row in data["ranking"]] == ["up", "down", "down"]
    (shell.folder / "teas.json").write_text(bundle_json(window), encoding="utf-8")
    ran = shell("verify", "teas.json")
    assert (ran.code, ran.err) == (0, "")
    assert "7 answers of gemini, whose text is withheld or purged (questions 1–7)" in ran.out
    assert "8 of 15 answers were matched again" in ran.out
    assert not (shell.folder / "home").exists()


def test_a_bundle_is_the_same_on_every_database(data):
    """This also moves with the matcher and method versions and the wording of notices."""
    assert text_hash(json.dumps(data)) == "9d0a150fa6908aae1a029eac32acb4ebd89693b9adfef8710b8246617f77181e"


def test_no_later_edit_changes_a_byte(window, settings):
    published = bundle_json(window)
    fernly = Brand.objects.get(slug="fernly")
    fernly.aliases.create(text="Oak")
    fernly.exceptions.create(text="Fernly beats")
    Brand.objects.update(
        name="Renamed", domain="new.example", verdict_override="shopify", override_reason="Why"
    )
    Brand.objects.filter(slug="oakwell").update(merged_into=fernly)
    Listing.objects.filter(brand__slug="tarnby").delete()
    Question.objects.update(form="switch")
    Industry.objects.update(name="Infusions", description="New", open=True)
    Assistant.objects.update(name="Renamed", model="next")
    settings.SITE_NAME, settings.SITE_URL, settings.DATA_LICENCE = "Other", "https://other.example", "CC0"
    make_window(window.industry, {"chatgpt": ["Oak"]})
    assert bundle_json(Window.objects.get(pk=window.pk)) == published


def test_text_that_is_not_public_is_only_in_a_private_bundle(command, window):
    public, private = (
        command("export", "teas", "--format", "bundle", *more).out for more in ([], ["--private"])
    )
    for secret in ("Secretly", "fernLY"):
        assert secret in private
        assert secret not in public
    assert "raw-reply" not in public + private
    assert (verify(private.encode()).differences, verify(private.encode()).withheld) == ([], [])
    Assistant.objects.update(public=False)
    assert {(record["text"], record["citations"]) for record in bundle_data(window)["answer_records"]} == {
        (None, None)
    }


def test_every_changed_figure_is_named_although_the_hashes_fit(data):
    figures = ("ranking", "not_on_shopify", "awaiting_check", "dropped", "answers", "errors", "timeouts")
    tried = 0
    for path, value in leaves(data):
        counts = path[0] == "assistants" and path[2] in ("answers", "searched", "models")
        if counts or (path[0] in (*figures, "question_count", "previous", "date") and path[-1] != "slug"):
            other = "other" if isinstance(value, str) else (value or 0) + 1
            (found,) = verify(resealed(changed(data, path, other))).differences
            assert found.startswith(path[0])
            assert next(part for part in reversed(path) if isinstance(part, str)) in found
            tried += 1
    assert tried > 80


@pytest.mark.parametrize(
    ("tamper", "named"),
    [
        (lambda d: d["answer_records"][0].update(text="Tarnby."), "question 1: its text names tarnby"),
        (lambda d: d["answer_records"][0].update(text="None."), "a mention of fernly is listed, but its text"),
        (lambda d: d["answer_records"].pop(), "answers: the bundle says 15, but recomputing gives 14"),
        (lambda d: d["mentions"].pop(1), "chatgpt’s answer to question 1: its text names oakwell"),
        (lambda d: d["mentions"].pop(2), "ranking, fernly, by_assistant, gemini, mentions"),
        (lambda d: d["mentions"].append(d["mentions"][2]), "more than one mention"),
        (lambda d: d["mentions"][2].update(position=2), "gemini’s answer to question 1: the positions"),
        (lambda d: d["mentions"][2].update(slug="nobody"), "nobody, which is not on the roster"),
        (lambda d: d["mentions"][0].update(doubtful=True), "the mention of fernly, doubtful"),
        (lambda d: d["mentions"][0].update(text="Fern"), "the mention of fernly, text"),
        (lambda d: d["ranking"].reverse(), "ranking: tarnby is listed where fernly belongs"),
        (lambda d: d["ranking"].pop(), "ranking, tarnby: missing"),
        (lambda d: d["ranking"][0].update(rank=True), "ranking, fernly, rank: the bundle says true"),
        (lambda d: d["ranking"][0].update(bonus=5), '"bonus" does not belong'),
        (lambda d: d["roster"][1].update(verdict="shopify"), "ranking, mossgrove: missing"),
        (lambda d: d["roster"][0]["exceptions"].append("Fernly beats"), "a mention of fernly is listed"),
        (lambda d: d["previous_window"]["roster"][0].update(rank=1), "previous_window, elan-vert, rank"),
        (lambda d: d["history"]["windows"].clear(), "ranking, fernly, change"),
    ],
)  # fmt: skip
def test_tampering_is_named_although_the_hashes_fit(data, tamper, named):
    tamper(data)
    assert named in "\n".join(verify(resealed(data)).differences)


def test_a_text_that_changes_no_mention_is_caught_by_its_hash(command, tmp_path, data):
    data["answer_records"][0]["text"] += " Buy now."
    (tmp_path / "b.json").write_text(json.dumps(data))
    ran = command("verify", tmp_path / "b.json")
    assert ran.code == 1
    assert ran.out.startswith("chatgpt’s answer to question 1: its text does not have the SHA-256")
    assert "\nsha256: the bundle says" in ran.out
    assert ran.err == "Error: teas/2026-03-09 does not verify: 2 differences.\n"


@pytest.mark.parametrize(("version", "age"), [(0, "an unknown"), (99, "a newer")])
def test_another_matchers_bundle_verifies_from_its_mentions(command, tmp_path, data, version, age):
    data["matcher"] = data["previous_window"]["matcher"] = version
    data["answer_records"][0]["text"] = "Words in which only that matcher found two brands."
    (tmp_path / "b.json").write_bytes(resealed(data))
    ran = command("verify", tmp_path / "b.json")
    assert ran.code == 0
    assert f"{age} matcher" in ran.out
    assert "0 of 15 answers were matched again" in ran.out
    del data["mentions"][1]
    assert "ranking, oakwell, mentions" in "\n".join(verify(resealed(data)).differences)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_copy_saved_by_another_tool_verifies(data, encoding):
    text = json.dumps(data, indent="\t", sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    assert "100.0" in text
    assert verify(text.replace("100.0", "100").encode(encoding)).differences == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" ", "is empty"),
        (b"<html>", "is not JSON"),
        (b"\x1f\x8b\x08\xff", "is not UTF-8"),
        (b"[]", "is not a bundle"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"format": 2}', "has format 2"),
        (b'{"format": 1, "ranking": []}', "Get its .bundle.json"),
        (b'{"format": 1}', "malformed at industry"),
        (b'{"format": 1, "format": 1}', "appears 2 times"),
        (b'{"format": NaN}', "holds NaN"),
        (b'{"format": "\\ud800"}', "is not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_file_gets_one_clear_error(command, tmp_path, content, message):
    (tmp_path / "b.json").write_bytes(content)
    ran = command("verify", tmp_path / "b.json")
    assert (ran.code, ran.out, ran.err.count("\n")) == (1, "", 1)
    assert message in ran.err


def test_no_damage_passes_or_crashes(data):
    rng, whole = random.Random(1), json.dumps(data).encode()
    odd = (
        None,
        True,
        -1,
        0,
        10**30,
        0.5,
        "",
        "\x1b[2J\n",
        [],
        {},
        [[]],
        [None],
        {"slug": "\x1b"},
        [{"slug": "\x1b"}],
    )
    paths = sorted({path[:n] for path, _ in leaves(data) for n in range(1, len(path) + 1)}, key=str)
    kinds = {tuple(part if isinstance(part, str) else 0 for part in path): path for path in paths}
    damaged = [whole[: rng.randrange(len(whole))] for _ in range(30)]
    damaged += [
        json.dumps(changed(data, path, value)).encode()
        for path in kinds.values()
        for value in rng.sample(odd, 4)
    ]
    for content in damaged:
        try:
            said = verify(content).differences
        except UserError as error:
            said = [str(error)]
        assert said or json.loads(content) == data
        assert all(line.isprintable() for line in said)
