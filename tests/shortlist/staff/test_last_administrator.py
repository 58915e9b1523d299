"""Nobody can lock everyone out of the admin."""

import pytest
from django.contrib.auth.models import Group, Permission, User

from index.integrity.permissions import LOCKOUT, administrators
from tests.forms import filled
from tests.staff import act, make_editor

pytestmark = pytest.mark.django_db


def untick(box):
    def send(client, user):
        url = f"/admin/auth/user/{user.pk}/change/"
        form = filled(client.get(url), "user_form")
        del form[box]
        return client.post(url, form, follow=True)

    return send


def disable_password(client, user):
    data = {"usable_password": "false", "unset-password": "1"}
    return client.post(f"/admin/auth/user/{user.pk}/password/", data, follow=True)


def delete(client, row):
    return client.post(f"/admin/auth/{row._meta.model_name}/{row.pk}/delete/", {"post": "yes"}, follow=True)


def delete_selected(client, row):
    return act(client, "delete_selected", row, post="yes")


WAYS = [
    untick("is_active"),
    untick("is_staff"),
    untick("is_superuser"),
    disable_password,
    delete,
    delete_selected,
]


@pytest.mark.parametrize("remove", WAYS)
def test_the_last_administrator_stays(admin_client, admin_user, remove):
    make_editor()
    User.objects.create_superuser("gone", password="x", is_active=False)
    page = remove(admin_client, admin_user)
    assert LOCKOUT in page.text
    assert "successfully" not in page.text.lower()
    assert list(administrators()) == [admin_user]


@pytest.mark.parametrize("remove", WAYS)
def test_one_of_two_can_go(admin_client, admin_user, remove):
    # Made without history, which would keep the account from being deleted.
    (other,) = User.objects.bulk_create(
        [User(username="other", password="x", is_staff=True, is_superuser=True)]
    )
    assert administrators().count() == 2
    remove(admin_client, other)
    assert list(administrators()) == [admin_user]


def empty(client, group):
    return client.post(f"/admin/auth/group/{group.pk}/change/", {"name": group.name}, follow=True)


@pytest.mark.parametrize("remove", [empty, delete, delete_selected])
def test_the_group_that_makes_the_last_administrator_stays(client, remove):
    group, user = Group.objects.create(name="Owners"), make_editor()
    group.permissions.set(Permission.objects.filter(content_type__app_label="auth"))
    user.groups.add(group)
    client.force_login(user)
    assert LOCKOUT in remove(client, group).text
    assert list(administrators()) == [user]
