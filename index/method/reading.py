"""Finds the URLs that an answer cites. The names of this module and its function are public."""

from index.method.addresses import is_web_address, web_addresses
from index.method.rendering import defined_targets, render
from index.method.spelling import CUT
from index.method.visible_text import blank_out


def cited_addresses(text: str) -> list[str]:
    """Return the distinct http(s) URLs that a Markdown answer links to or writes out, in order."""
    page = render(text)
    # A label that spells out its link's URL is often cut short, so the target stands for it.
    unlinked = blank_out(page.text, page.spans["Link"], CUT)
    written = [(page.trace.source(at, at + 1)[0], address) for at, address in web_addresses(unlinked)]
    found = sorted([*page.targets, *defined_targets(text), *written])
    return list(dict.fromkeys(address for _, address in found if is_web_address(address)))
