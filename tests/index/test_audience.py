from index.models import Brand, Industry, Window, audience
from tests.factories import make_industry, make_private, make_window


def seen():
    windows = [Window.objects.on_record(), Window.objects.public(), Window.objects.current()]
    return (
        [industry.slug for industry in Industry.objects.visible()],
        {window.industry.slug for found in windows for window in found},
        [brand.slug for brand in Brand.objects.all()],
    )


def test_each_reader_gets_only_their_own_rows(db):
    public = make_industry(brands=["Fernly", "Oakwell"])
    first = make_private("first", brands=["Fernly", "Quillon"])
    second = make_private("second", brands=["Quillon"])
    for industry in (public, first, second):
        make_window(industry, {"chatgpt": ["Try Fernly or Quillon."]})

    with audience.of(first):
        assert seen() == (["first"], {"first"}, ["fernly", "quillon"])
        with audience.of(public):
            assert seen() == (["teas"], {"teas"}, ["fernly", "oakwell"])
    with audience.of(second):
        assert seen() == (["second"], {"second"}, ["quillon"])
    assert seen() == (["teas"], {"teas"}, ["fernly", "oakwell"])


def test_a_private_window_is_measured_against_the_one_before(db):
    industry = make_private()
    earlier = make_window(industry, {"chatgpt": ["Try Fernly."]})
    assert make_window(industry, {"chatgpt": ["Try Oakwell."]}).previous == earlier


def test_a_private_page_opens_only_under_its_secret(db, client):
    window = make_window(make_private(), {"chatgpt": ["Try Fernly."]})
    prefix = f"/private/{window.industry.secret}/"
    assert window.get_absolute_url() == f"{prefix}industries/client-teas/{window.key}/"
    assert f"{prefix}brands/fernly/" in client.get(window.get_absolute_url()).text
    assert client.get(f"{prefix}brands/fernly/").status_code == 200
    for path in (
        "/industries/client-teas/",
        "/brands/fernly/",
        f"/private/{'0' * 32}/",
        f"{prefix}admin/login/",
    ):
        assert client.get(path).status_code == 404
