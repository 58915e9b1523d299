"""The blind check of the pick reader, as staff do it."""

from audits.models import PickCheck, PickMark
from index.models import Assistant
from index.windows import purging
from tests.audits.building import PARLO, RIVAL, add_run, made_audit
from tests.forms import filled
from tests.staff import editor_client

ADD = "/admin/audits/pickcheck/add/"


def draw(staff, size=30):
    return staff.post(ADD, filled(staff.get(ADD), "draw") | {"size": size}, follow=True)


def test_the_public_page_gives_the_accuracy_once_every_run_is_marked(db, client):
    audit, staff = made_audit(), editor_client()
    for number in range(29):
        add_run(audit, number, RIVAL if number < 3 else PARLO, text="Take Parlo.")
    assert "Left to draw: 29" in draw(staff).text
    add_run(audit, 29, text="Take Parlo, or do not.", mode="planning")
    page = draw(staff)
    assert "not yet checked" in client.get("/audits/").text
    for number in range(30):
        assert f"{number} of 30 marked" in page.text and RIVAL not in page.text and PARLO not in page.text
        address = f"{page.request['PATH_INFO']}?{page.request['QUERY_STRING']}"
        if not number:
            assert "Either type a brand" in staff.post(address, {"picked": ""}).text
            assert "is not in the conversation" in staff.post(address, {"picked": "Parlour"}).text
        page = staff.post(
            address, {"nothing": "on"} if "or do not" in page.text else {"picked": "parlo"}, follow=True
        )
    assert "27 of 30 conversations" in page.text and page.text.count(f"<td>{RIVAL}</td>") == 3
    public = " ".join(client.get("/audits/").text.split())
    assert "sample of 30 conversations" in public and "same pick in 27 of them (90%" in public
    staff.post(address, {"nothing": "on"})
    assert PickMark.objects.filter(picked="").count() == 1


def test_purged_runs_leave_the_sample(db, admin_client):
    audit = made_audit()
    for number in range(30):
        add_run(audit, number, PARLO)
    draw(admin_client)
    purging.purge(assistant=Assistant.objects.get(slug="chatgpt"))
    page = admin_client.get(f"/admin/audits/pickcheck/{PickCheck.objects.get().pk}/change/")
    assert "were purged" in page.text
