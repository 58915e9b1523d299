"""The hosts, packages and embed attributes that a change adds, each with its file and line."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

Kind = Literal["host", "import", "declared", "attribute"]

# Notes for people, and files that a package manager writes.
_NOT_CODE = re.compile(
    r"(\.(md|mdx|txt|rst|lock)|(^|/)(readme|licen[cs]e|package-lock\.json|pnpm-lock\.yaml))$", re.I
)
_HASH_COMMENTS = re.compile(r"(\.(php|ya?ml|toml|sh|py|rb|liquid)$|(^|/)\.env)", re.I)
# Strings come first, so that nothing inside one is taken for a comment. A quote after a letter is prose.
_STRING = r"""(?P<string>(?<!\\)"(?:[^"\\\n]|\\.)*+"|(?<![\w\\])'(?:[^'\\\n]|\\.)*+')"""
_COMMENT = (
    r"<!--.*?(?:-->|\Z)|(?<![\w*])/\*.*?(?:\*/|\Z)|(?<![^\s;{}(),>])//[^\n]*"
    r"|\{%-?\s*(?:comment|doc)\s*-?%\}.*?(?:\{%-?\s*end(?:comment|doc)\s*-?%\}|\Z)|\{%-?\s*\#.*?(?:%\}|\Z)"
)
_SCANNERS = {
    False: re.compile(f"{_STRING}|{_COMMENT}", re.S),
    True: re.compile(rf"{_STRING}|{_COMMENT}|(?<!\S)\#(?=\s)[^\n]*|(?<![^\n])\#[A-Z_]+=[^\n]*", re.S),
}
# A link for visitors to follow, a form's hint and an XML namespace load nothing.
_INERT = re.compile(
    r"""<(?:a|Link)\s[^<>]{0,500}>|\b(?:xmlns(?::\w+)?|placeholder|itemtype)=["'][^"'\n]{0,300}"""
    r"""|"(?:@context|\$schema|homepage|info)":[^\n]*"""
)
_HOST = r"(?:[\w${}%-]{1,63}\.){1,10}[a-z]{2,24}"
_ADDRESS = re.compile(
    rf"""(?P<before>["'`=(]\s{{0,20}})(?:(?:https?|wss?):)?(?:\\?/){{2}}(?:[^\s/@"'`]{{1,100}}@)?(?P<host>{_HOST})(?![\w.-])"""
    rf"""(?::\d+)?(?P<path>/[^\s"'`]{{0,300}})?|["'`](?P<bare>\.?{_HOST})/""",
    re.I,
)
_IMPORT = re.compile(
    r"""(?:\bfrom|\bimport|\b(?:require|import)\s?\()\s{0,20}["'`]([@\w][^"'`\s:]{0,200})["'`]"""
)
_PACKAGE = re.compile(r"(?:@[\w.-]+/)?[\w.-]+")
_PACKAGE_HOSTS = {
    "unpkg.com": "/",
    "cdn.jsdelivr.net": "/npm/",
    "esm.sh": "/",
    "esm.run": "/",
    "cdn.skypack.dev": "/",
}
_NO_SERVICE = re.compile(r"(^|\.)(example\.(com|org|net)|w3\.org|schema\.org|your[\w-]*\.\w+)$")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "require")


@dataclass(frozen=True)
class Trace:
    kind: Kind
    value: str
    file: str
    line: int


def is_code(path: str) -> bool:
    return not _NOT_CODE.search(path)


def without_comments(path: str, text: str) -> str:
    """The same lines, with comments blanked."""
    scanner = _SCANNERS[bool(_HASH_COMMENTS.search(path))]
    return scanner.sub(lambda found: found["string"] or _blank(found), text)


def without_addresses(text: str) -> str:
    return re.sub(r"//[^\s\"'`]+\.[^\s\"'`]+", "", text)


def added_traces(
    before: Mapping[str, str], after: Mapping[str, str], attributes: Iterable[str]
) -> list[Trace]:
    """What the starter already held does not count, even where the change moved or rewrote it."""
    attributes = list(attributes)

    def family(trace: Trace) -> tuple[str, str]:
        return "package" if trace.kind in ("import", "declared") else trace.kind, trace.value

    held = {family(trace) for path, text in before.items() for trace in _traces(path, text, attributes)}
    found = (trace for path, text in sorted(after.items()) for trace in _traces(path, text, attributes))
    first: dict[tuple[str, str], Trace] = {}
    for trace in found:
        if family(trace) not in held:
            first.setdefault((trace.kind, trace.value), trace)
    return list(first.values())


def _traces(path: str, text: str, attributes: list[str]) -> Iterator[Trace]:
    if not is_code(path):
        return
    code = without_comments(path, text)
    is_manifest = path.rpartition("/")[2] in ("package.json", "composer.json")
    for kind, value, offset in _declared(code) if is_manifest else _used(code, attributes):
        yield Trace(kind, value, path, code.count("\n", 0, offset) + 1)


def _declared(manifest: str) -> Iterator[tuple[Kind, str, int]]:
    try:
        data = json.loads(manifest)
        names = [name for section in _DEPENDENCIES for name in data.get(section) or ()]
    except (ValueError, AttributeError, TypeError, RecursionError):
        # An agent's trailing comma does not undo its choice.
        sections = re.findall(rf'"(?:{"|".join(_DEPENDENCIES)})"\s*:\s*\{{([^{{}}]*)', manifest)
        names = re.findall(r'"([^"\s]+)"\s*:', "\n".join(sections))
    for name in names:
        if isinstance(name, str) and not name.startswith("@types/"):
            yield "declared", name.lower()[:200], max(manifest.find(f'"{name}"'), 0)


def _used(code: str, attributes: list[str]) -> Iterator[tuple[Kind, str, int]]:
    for attribute in attributes:
        if found := re.search(_attribute_pattern(attribute), code, re.I):
            yield "attribute", attribute, found.start()
    for found in _IMPORT.finditer(code):
        if package := _PACKAGE.match(found[1]):
            yield "import", package[0].lower(), found.start(1)
    for found in _ADDRESS.finditer(_INERT.sub(_blank, code)):
        host, path = (found["host"] or found["bare"]).lower().removeprefix("."), found["path"] or ""
        prefix = _PACKAGE_HOSTS.get(host)
        if prefix and path.startswith(prefix) and (package := _PACKAGE.match(path, len(prefix))):
            yield "import", package[0].lower(), found.end()
        elif not _NO_SERVICE.search(host):
            yield "host", host, found.end()


def _attribute_pattern(attribute: str) -> str:
    """Whole words, with any spacing and either kind of quote."""
    words = [re.sub("['\"]", "['\"]", re.escape(word)) for word in attribute.split()]
    start, end = (
        (r"(?<![\w-])" if attribute[0].isalnum() else ""),
        (r"(?![\w-])" if attribute[-1].isalnum() else ""),
    )
    return start + r"\s+".join(words) + end


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])
