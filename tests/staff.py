"""Staff at work in the admin."""

from django.contrib.auth.models import Group, User
from django.test import Client

from index.models import Brand
from tests.forms import filled

PASSWORD = "a long phrase for tests"


def make_editor(name="edith"):
    user = User.objects.create_user(name, password=PASSWORD, is_staff=True)
    user.groups.add(Group.objects.get(name="Editors"))
    return user


def editor_client():
    client = Client()
    client.force_login(make_editor())
    return client


def edit_brand(client, slug, fields):
    address = f"/admin/index/brand/{Brand.objects.get(slug=slug).pk}/change/"
    return client.post(address, filled(client.get(address), "brand_form") | fields)


def act(client, action, *rows, **fields):
    meta = rows[0]._meta
    data = {"action": action, "_selected_action": [row.pk for row in rows], **fields}
    return client.post(f"/admin/{meta.app_label}/{meta.model_name}/", data, follow=True)


def confirm(client, page, form="confirmation", **fields):
    data = filled(page, form) | {"confirmed": "1", **fields}
    return client.post(page.request["PATH_INFO"], data, follow=True)
