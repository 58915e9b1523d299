"""Makes URLs from the route table, so that a new route or parameter is visited, or fails for want of a value."""

import re
from collections import defaultdict
from itertools import product

from django.urls import URLResolver, get_resolver

from shortlist.site.query import declared_by

PLACEHOLDER = re.compile(r"<(?:\w+:)?(\w+)>|\(\?P<(\w+)>[^)]*\)")


def routes(resolver=None, prefix="/", namespace=""):
    """Yields the name, pattern and view of each route outside the admin. A pattern reads `/brands/{slug}/`."""
    for route in (resolver or get_resolver()).url_patterns:
        pattern = prefix + str(route.pattern).strip("^$")
        if pattern.startswith("/admin/"):
            continue
        if isinstance(route, URLResolver):
            yield from routes(route, pattern, f"{route.namespace}:" if route.namespace else namespace)
        else:
            plain = PLACEHOLDER.sub(lambda found: f"{{{found[1] or found[2]}}}", pattern).replace("\\", "")
            yield f"{namespace}{route.name}", plain, route.callback


def urls(*worlds):
    """Returns each route's URLs, by its name and pattern.

    A world maps a placeholder, such as "slug", or a parameter, such as "?q", to its values. One that means several
    things is qualified by the start of its path, as in "brands/slug". Each world's paths get every world's parameters.
    """
    found = defaultdict(list)
    for name, pattern, view in routes():
        holes = re.findall(r"{(\w+)}", pattern)
        parameters = [*sorted(declared_by(view)), *UNDECLARED.get(name, ())]
        queries = [
            f"?{parameter}={value}"
            for parameter, world in product(parameters, worlds)
            for value in _values(world, pattern, f"?{parameter}")
        ]
        for world in worlds:
            for values in product(*(_values(world, pattern, hole) for hole in holes)):
                path = pattern.format(**dict(zip(holes, values, strict=True)))
                found[name, pattern] += [path + query for query in ("", *queries)]
    return {route: list(dict.fromkeys(own)) for route, own in found.items()}


# The parameters of uncached views, which declare none.
UNDECLARED = {"corrections": ("brand", "page"), "audits": ("brand", "industry")}


def _values(world, pattern, name):
    values = world.get(f"{pattern.split('/')[1]}/{name}", world.get(name))
    assert values is not None, (
        f"The privacy tests have no value for {name} in {pattern}. Add one to `values_of`."
    )
    return values
