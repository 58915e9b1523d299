import pytest
from django.contrib.auth.models import User

from stability import samples
from tests.factories import make_industry, make_window
from tests.stability.conftest import collect, day, reader, tea_catalog, teas, text_for  # noqa: F401  (fixtures)

PUBLIC = ["/industries/teas/stability/", "/brands/mossgrove/", "/studies/spring/"]


@pytest.fixture
def labeled(reader, command, tmp_path):  # noqa: F811
    industry = make_industry(questions=12, open=True)
    for week in range(5):
        texts = [text_for(number) if (number + week) % 5 else "Oakwell." for number in range(12)]
        make_window(industry, {"chatgpt": texts, "perplexity": texts[::-1]})
    command("label", "teas", "--yes")
    plan = f'name = "Spring"\nindustries = "teas"\npanel = "chatgpt"\nwaves = [{day(0)}, {day(28)}]'
    (tmp_path / "plan.toml").write_text(f"{plan}\npublic = true")
    assert command("study", "freeze", tmp_path / "plan.toml", "--yes").code == 0
    collect(0)


def test_the_pages_fit_and_pass_axe(labeled, open_page, violations):
    page = open_page()
    for path in PUBLIC:
        assert page.goto(path).status == 200
        page.evaluate("document.querySelectorAll('main details').forEach(each => each.open = true)")
        for width, scheme in ((375, "dark"), (1280, "light")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") == width, path
            assert violations(page) == []
            if path == PUBLIC[0]:
                rows = {tab.bounding_box()["y"] for tab in page.locator(".tabs a").all()}
                assert len(rows) == (2 if width == 375 else 1)

    page = open_page(java_script_enabled=False)
    page.goto("/industries/teas/")
    page.get_by_role("link", name="Stability").click()
    assert "A brand that ChatGPT shortlists" in page.locator(".headlines li").first.inner_text()
    assert page.locator(".drift .shortlist circle").count() == 8
    assert page.locator(".drift .top_choice circle").count() == 8


def test_staff_mark_a_sample_and_go_back_to_correct_it(teas, open_page, violations, monkeypatch):  # noqa: F811
    monkeypatch.setattr(samples, "LEAST_SIZE", 2)
    make_window(teas, {"chatgpt": ["Fernly or Oakwell, one.", "Fernly or Oakwell, two."]})
    sample = samples.draw(size=2)
    User.objects.create_superuser("tester", password="secret")
    page = open_page()
    page.goto(f"/admin/stability/sample/{sample.pk}/change/")
    page.fill("#id_username", "tester")
    page.fill("#id_password", "secret")
    page.press("#id_password", "Enter")
    first = page.locator(".answer").inner_text()
    page.get_by_label("Mossgrove").check()
    page.get_by_label("Your name").fill("A test")
    assert violations(page) == []
    page.get_by_role("button", name="Save and go on").click()
    page.get_by_role("button", name="Save and finish").wait_for()
    assert page.locator("[name=brands]:checked").count() == 0

    page.go_back()
    page.get_by_text("You marked this answer before").wait_for()
    assert page.locator(".answer").inner_text() == first
    assert page.get_by_label("Mossgrove").is_checked()
    page.get_by_label("Mossgrove").uncheck()
    page.get_by_label("Fernly").check()
    page.get_by_role("button", name="Save and go on").click()
    finish = page.get_by_role("button", name="Save and finish")
    finish.wait_for()
    page.get_by_label("Fernly").check()
    finish.click()
    page.locator("#content").get_by_role("link", name="methodology page").click()
    assert "0.500" in page.get_by_role("row", name="Precision").inner_text()
    assert violations(page) == []
