from audits.coding.models import Trial
from tests.audits.building import add_coding_run, full_audit, made_audit

PHONE = {"width": 375, "height": 700}


def test_axe_finds_nothing_and_no_page_scrolls_sideways(open_page, violations):
    long = "Unbroken" * 12
    audit = full_audit(f"<script>alert(1)</script> {long}\n\n|a|b|\n|-|-|\n|{long}|2|", long, long)
    add_coding_run(audit, 0, f'<script src="https://widget.parlochat.example/{long}.js"></script>')
    add_coding_run(audit, 0, f'<script src="https://{long[:60]}.example/w.js"></script>', "coding-gpt-no-web")
    add_coding_run(audit, 1, "<p>", status="failed", error="It was stopped at its cap of 20 steps.")
    Trial.objects.create(product=audit.product, tool="v0", date="2026-12-01", request=long, result=long)
    running = made_audit(audit.product, status="running", example=True)
    page, found = open_page(), []
    for address in (f"{audit.path}?transcripts=open", running.path, "/audits/"):
        page.goto(address)
        for scheme, size in (("light", {"width": 1280, "height": 800}), ("dark", PHONE)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size(size)
            found += violations(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], address
    assert found == []


def test_a_reason_leads_to_its_transcript_and_print_drops_the_controls(open_page):
    audit = full_audit()
    page = open_page(java_script_enabled=False)
    page.goto(audit.path)
    assert not page.locator("#run-1").is_visible()
    page.get_by_role("link", name="5 runs", exact=True).click()
    assert page.locator("#run-1").get_by_text("Take Chatterwick.").is_visible()
    page.get_by_role("link", name="open them all").click()
    page.emulate_media(media="print")
    assert page.locator("#run-15").is_visible()
    assert not page.get_by_role("link", name="CSV").is_visible()


def test_a_visitor_fixes_a_mistake_and_asks_for_an_audit(open_page, violations):
    page = open_page(viewport=PHONE)
    page.goto("/")
    page.get_by_role("contentinfo").get_by_role("link", name="Audits").click()
    assert not page.locator("[name=fax]").is_visible()
    page.get_by_label("Brand or product").fill("Talktern")
    page.get_by_label("Its website").fill("talk tern")
    page.get_by_label("What a buyer would ask for").fill("live chat")
    page.get_by_label("Your email address").fill("owner@talktern.example")
    page.get_by_role("button", name="Send the request").click()
    assert page.get_by_text("is not a domain").is_visible()
    assert violations(page) == []
    page.get_by_label("Its website").fill("talktern.example")
    page.get_by_role("button", name="Send the request").click()
    assert page.get_by_role("heading", name="We have your request").is_visible()


def test_a_name_does_not_break_inside_a_word_on_a_phone(open_page):
    audit = full_audit(rival="Chatterwickery")
    audit.runs.update(agent_name="ChatGPT without search, names swapped")
    page = open_page(viewport={"width": 320, "height": 700})
    page.goto(audit.path)
    lines = """cells => cells.filter(cell => cell.firstChild.data?.startsWith("Chatterwickery")).map(cell => {
        const word = document.createRange();
        word.setStart(cell.firstChild, 0);
        word.setEnd(cell.firstChild, 14);
        return word.getClientRects().length;
    })"""
    assert set(page.locator(".run summary span, .rates th, .duels th").evaluate_all(lines)) == {1}
