"""Every route has a name, and templates link by name."""

import re
from pathlib import Path

import pytest
from django.conf import settings
from django.urls import URLResolver, get_resolver

TEMPLATES = Path(settings.TEMPLATES[0]["DIRS"][0])
HARD_CODED = re.compile(
    r"""
    \b(?:href|action|src|hx-get|hx-post)=["']?/     # a path written out
    | \b(?:href|action|src)="{{[^}]*}}[\w./]        # a path added to another page's URL
    | {{\ site(?:\.url)?\ }}/                       # a path added to the site's URL
    | (?:=|add:)"/\w                                # a path built in a tag
    """,
    re.VERBOSE,
)


def routes(resolver):
    for pattern in resolver.url_patterns:
        if not isinstance(pattern, URLResolver):
            yield pattern
        else:
            yield from routes(pattern)


def test_every_route_has_a_name():
    own = [route for route in routes(get_resolver()) if not route.lookup_str.startswith("django.")]
    assert len(own) > 30
    assert [str(route.pattern) for route in own if not route.name] == []


def test_no_template_has_a_hard_coded_path():
    files = [path for path in TEMPLATES.rglob("*") if path.is_file()]
    assert len(files) > 50
    found = {str(path.relative_to(TEMPLATES)): HARD_CODED.findall(path.read_text("utf-8")) for path in files}
    assert {name: paths for name, paths in found.items() if paths} == {}


@pytest.mark.parametrize(
    "markup",
    [
        '<a href="/">',
        '<a href="{{ base }}answers/">',
        "({{ site }}/feed.xml)",
        '{% with file="/industries/" %}',
    ],
)
def test_a_hard_coded_path_is_noticed(markup):
    assert HARD_CODED.search(markup)
