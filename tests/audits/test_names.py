"""The product is never counted as its own rival, however its name was typed."""

import re
from collections import Counter

import pytest

from audits import approvals, exports, findings_text, recounting
from audits.models import Audit, AuditRequest, Competitor, Product
from audits.names import lookalikes, other_names
from audits.products import subject_of
from index.models import Assistant
from index.windows import purging
from scans.models import Alert
from tests.audits.building import add_run, made_audit, work_through
from tests.factories import make_industry
from tests.staff import act, confirm

SAID = "Chatterwick"
TYPED = [
    *("Chatterwick", "chatterwick", "CHATTERWICK", "Chatterwick Live Chat", "chatterwick live chat"),
    *("Chatterwick Chat Widget", "Chatterwick, Inc.", "Chatterwick Software LLC", "The Chatterwick App"),
    *("Chatterwick™", "Chatterwick® Pro", "Chatterwick – live chat for stores", "Chatterwick (live chat)"),
    *("Live Chat by Chatterwick", "chatterwick.example", "https://www.chatterwick.example/pricing"),
    *("Chatterwick (chatterwick.example)", "Chatter Wick", "ChatterwickChat", "Chaterwick"),
]


def audited(name, domain="chatterwick.example"):
    sent = AuditRequest.objects.create(
        name=name,
        domain=domain,
        kind="software",
        category="live chat widget",
        competitors=[{"name": "Helpwren", "domain": "helpwren.example"}],
        email="owner@chatterwick.example",
    )
    return work_through(approvals.approve(request=sent, by="editor"))


def read_again(run, typed):
    """The simulator puts each name in bold. In a head-to-head it may repeat the name that the buyer used."""
    replies = [turn["text"] for turn in run["transcript"] if turn["role"] == "assistant"]
    replies = [text.replace(f"**{typed}**", f"**{SAID}**") for text in replies]
    picks = re.findall(r"My pick is \*\*(.+?)\*\*", replies[-1])
    pick = picks[-1] if picks else None
    aside = set(re.findall(r"^- \*\*(.+?)\*\*: ", replies[-1], re.MULTILINE)) - {pick}
    named = set(re.findall(r"\*\*(.+?)\*\*", "\n".join(replies)))
    return run | {
        "pick": pick,
        "named": named,
        "aside": aside,
        "raised": bool(named) or "Look into" in replies[0],
    }


def counts(rates):
    return rates["picked"]["count"], rates["considered"]["count"], rates["picked"]["runs"]


def tally(runs, name=SAID):
    return sum(run["pick"] == name for run in runs), sum(name in run["named"] for run in runs), len(runs)


@pytest.mark.parametrize("typed", TYPED)
def test_every_figure_matches_a_recount_of_the_transcripts(only_keys, settings, typed):
    only_keys("openai")
    settings.AUDIT_REQUESTS = 2
    audit = audited(typed)
    assert audit.status == "finished"
    data = exports.audit_data(audit)
    runs = [read_again(run, typed) for run in data["runs"]]
    rated = [run for run in runs if run["mode"] != "head_to_head"]
    duels = [run for run in runs if run["mode"] == "head_to_head"]
    plans = [run for run in runs if run["mode"] == "planning"]
    picked, considered, total = tally(rated)

    assert 0 < picked < considered < total
    assert counts(data) == (picked, considered, total)
    assert (data["pick_rate"], data["considered_rate"]) == (picked / total, considered / total)
    assert f"picked {typed} in {picked} of {total} runs" in findings_text.finding(data)
    assert {SAID if row["name"] == typed else row["name"]: counts(row) for row in data["field"]} == {
        name: tally(rated, name) for run in rated for name in run["named"]
    }
    assert len(data["field"]) == len({name for run in rated for name in run["named"]})
    for key, group in {
        "by_mode": lambda run: run["mode"],
        "by_agent": lambda run: run["agent"],
        "by_web": lambda run: "web" if run["web"] else "no_web",
    }.items():
        assert {row["id"]: counts(row) for row in data[key]} == {
            own: tally([run for run in rated if group(run) == own]) for own in map(group, rated)
        }
    contested = Counter(run["request"] for run in rated if run["raised"])
    both_ways = [run for run in rated if contested[run["request"]] == 2]
    for side, web in (("with", True), ("without", False)):
        assert counts(data["search"][side]) == tally([run for run in both_ways if run["web"] == web])
    assert {key: rate["count"] for key, rate in data["planning"].items()} == {
        "came_up": sum(run["raised"] for run in plans),
        "mentioned": tally(plans)[1],
        "recommended": sum(SAID in run["named"] - run["aside"] for run in plans),
    }
    figures, wins = data["head_to_head"], Counter(run["pick"] for run in duels)
    assert (figures["won"]["count"], figures["lost"], figures["neither"]) == (wins[SAID], wins["Helpwren"], 0)
    swaps = {(run["request"], run["agent"], run["pick"]) for run in duels}
    assert figures["swap_changed"]["count"] == len(swaps) - len(duels) / 2
    assert [data["rejected"][key] for key in ("in_runs", "in_head_to_heads")] == [
        sum(SAID in run["aside"] for run in own) for own in (rated, duels)
    ]
    lost = {run["number"] for run in rated if run["pick"] not in (None, SAID)}
    assert {number for site in data["cited"] for number in site["runs"]} <= lost
    assert data["second_reading"]["agreed"] == len(runs)


@pytest.mark.parametrize(
    ("name", "domain", "category", "others"),
    [
        ("Pipwhistle Coffee", "pipwhistlecoffee.example", "beans", ["Pipwhistle"]),
        (
            "Pipwhistle Coffee Roasters",
            "drinkpipwhistle.example",
            "beans",
            ["Pipwhistle", "Pipwhistle Coffee"],
        ),
        ("Ember Mugs", "ember.example", "mugs", ["Ember"]),
        (
            "Ember Mugs",
            "embermugs.example",
            "mugs",
            [],
        ),  # an ordinary word, and the domain does not vouch for it
        ("Coffee Club", "coffee.example", "coffee", []),
        ("Tasklark", "bigcorp.example", "issue tracker", []),  # its maker has other products
    ],
)
def test_shorter_names(db, name, domain, category, others):
    assert other_names(name, domain, category) == others


def test_a_shorter_name_that_could_be_someone_else_is_not_taken(db):
    make_industry("coffee", brands=["Larkhollow"])
    assert other_names("Larkhollow Tea", "larkhollowtea.example", "tea") == []
    product = Product.objects.create(slug="p", name="Pipwhistle Tea", category="tea")
    Competitor.objects.create(product=product, name="Pipwhistle Coffee")
    assert subject_of(product).named_in("Try Pipwhistle.") == []


@pytest.mark.parametrize(
    ("winner", "is_close"),
    [("Ember", True), ("Emberware", True), ("Embr", True), ("Tinmere Mugs", False), ("Embertide", False)],
)
def test_a_close_name_is_one_that_is_not_known_to_be_a_rival(db, winner, is_close):
    product = Product.objects.create(slug="e", name="Ember Mugs", domain="embermugs.example", category="mugs")
    Competitor.objects.create(product=product, name="Embertide", domain="embertide.example")
    audit = made_audit(product)
    assert lookalikes(audit.subject, [add_run(audit, 1, winner)]) == [winner] * is_close


@pytest.fixture
def held(only_keys, client):
    """Assistants say Chatterwick, and neither the typed name nor the domain spells it."""
    simulator = only_keys("openai")
    audit = audited("Chatterwick Nimbus", "nimbus-suite.example")
    assert (audit.status, audit.hold) == ("running", "names")
    assert "close to its name: “Chatterwick”" in Alert.objects.get(subject__endswith="is held").body
    assert not Alert.objects.exclude(to="").exists() and "on hold" in client.get(audit.path).text
    audit.paid, audit.simulator = len(simulator.calls), simulator
    return audit


def picks(audit):
    return exports.audit_data(Audit.objects.get(pk=audit.pk))["picked"]["count"]


def test_staff_add_the_alias_and_a_free_recount_sends_the_report(held, admin_client):
    assert "Held</span>" in admin_client.get(f"/admin/audits/audit/{held.pk}/report/").text
    assert "It is still held" in act(admin_client, "recount", held).text
    won = held.runs.filter(picked=SAID).exclude(mode="head_to_head").count()
    assert picks(held) == 0 < won
    Product.objects.update(aliases=[SAID])
    assert "It has finished" in act(admin_client, "recount", held).text
    assert (picks(held), Alert.objects.exclude(to="").count()) == (won, 1)

    Product.objects.update(aliases=[])  # a recount can be undone, since the readings are kept
    recounting.recount(audit=held)
    assert (picks(held), len(held.simulator.calls)) == (0, held.paid)

    purging.purge(assistant=Assistant.objects.get(slug="chatgpt"))
    assert not held.runs.filter(reading__isnull=False).exists()
    Product.objects.update(aliases=[SAID])
    recounting.recount(audit=held)
    assert picks(held) == won


def test_staff_can_say_that_the_close_name_is_a_rival(held, admin_client):
    confirm(admin_client, act(admin_client, "finish", held))
    assert (Audit.objects.get().status, picks(held)) == ("finished", 0)


def test_the_command_recounts_and_finishes(held, command):
    slug = held.product.slug
    assert "use --recount" in command("audit", slug, "--yes").err
    Product.objects.update(aliases=[SAID])
    assert command("audit", slug, "--recount", "--dry-run").code == 0 and Audit.objects.held().exists()
    assert f"picked Chatterwick Nimbus in {picks(held) or ''}" in command("audit", slug, "--recount").out
    assert picks(held) > 0 and "is not held" in command("audit", slug, "--finish").err
