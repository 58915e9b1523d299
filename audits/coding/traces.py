"""The hosts, packages and embed attributes that a change adds, each with its file and line."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

Kind = Literal["host", "import", "declared", "attribute"]
Found = tuple[Kind, str, int, bool]  # with its value, its offset and whether it is faint

# Notes for people, and files that a package manager writes.
_NOT_CODE = re.compile(
    r"(\.(md|mdx|txt|rst|lock)|(^|/)(readme|licen[cs]e|package-lock\.json|pnpm-lock\.yaml))$", re.I
)
_HASH_COMMENTS = re.compile(r"(\.(php|ya?ml|toml|sh|py|rb|liquid)$|(^|/)\.env)", re.I)
# Strings come first, so that their contents are never read as comments. A quote after a letter is prose.
_STRING = r"""(?P<string>(?<!\\)"(?:[^"\\\n]|\\.)*+"|(?<![\w\\])'(?:[^'\\\n]|\\.)*+')"""
_REST_OF_LINE = r"(?:(?!\?>)[^\n])*"  # PHP's closing tag ends a comment
_COMMENT = (
    r"<!--.*?(?:-->|\Z)|(?<![\w*])/\*.*?(?:\*/|\Z)|(?<![^\s;{}(),>])//"
    + _REST_OF_LINE
    + r"|\{%-?\s*(?:comment|doc)\s*-?%\}.*?(?:\{%-?\s*end(?:comment|doc)\s*-?%\}|\Z)|\{%-?\s*\#.*?(?:%\}|\Z)"
)
_SCANNERS = {
    False: re.compile(f"{_STRING}|{_COMMENT}", re.S),
    True: re.compile(
        rf"{_STRING}|{_COMMENT}|(?<!\S)\#(?=\s){_REST_OF_LINE}|(?<![^\n])\#[A-Z_]+=[^\n]*", re.S
    ),
}
# These load nothing: links for visitors, help text, namespaces, and hosts that are only hinted at or allowed.
_INERT = re.compile(
    r"""<(?:a|Link)\s[^<>]{0,500}>|\b(?:xmlns(?::\w+)?|placeholder|itemtype)=["'][^"'\n]{0,300}"""
    r"""|"(?:@context|\$schema|homepage|info)":\s{0,20}"[^"\n]*|\]\(https?://"""
    r"""|<link\s(?=[^<>]{0,500}\b(?:preconnect|dns-prefetch)\b)[^<>]{0,500}>"""
    r"""|\b(?:default|script|connect|frame|style|img|font)-src\s[^;"`\n]{0,1000}"""
)
_DISABLED_APP_EMBED = re.compile(r'"shopify://apps/[^"\n]{0,300}",\s{0,40}"disabled":\s?true')
_APP_BLOCK = re.compile(r"shopify://apps/[\w-]{1,100}/")
_HOST = r"(?:[\w${}%-]{1,63}\.){1,10}[a-z]{2,24}"
# A subdomain that PHP, Liquid or JavaScript fills in.
_TEMPLATED_SUBDOMAIN = (
    r"[\w-]{0,63}(?:<\?[^<>]{0,200}\?>|\{\{[^{}]{0,200}\}\}|\$\{[^{}]{0,200}\})[\w-]{0,63}\."
)
_URL = re.compile(
    rf"""["'`=(]\s{{0,20}}(?:(?:https?|wss?):)?//(?:[^\s/@"'`]{{1,100}}@)?(?:{_TEMPLATED_SUBDOMAIN})?"""
    rf"""(?P<host>{_HOST})(?![\w.-])"""
    rf"""(?::\d+)?(?P<path>/[^\s"'`]{{0,300}})?|["'`](?P<bare>\.?{_HOST})(?:/|(?P<alone>["'`]))""",
    re.I,
)
_IMPORT = re.compile(
    r"""(?:\bfrom|\bimport|\b(?:require|import)\s?\()\s{0,200}["'`]([@\w][^"'`\s:]{0,200})["'`]"""
)
_PACKAGE = re.compile(r"(?:@[\w.-]+/)?[\w.-]+")
_PACKAGE_HOSTS = {
    "unpkg.com": "/",
    "cdn.jsdelivr.net": "/npm/",
    "esm.sh": "/",
    "esm.run": "/",
    "cdn.skypack.dev": "/",
}
_IMAGE = re.compile(r"\.(?:avif|gif|jpe?g|png|svg|webp)\b", re.I)
_PLACEHOLDER_HOST = re.compile(r"(^|\.)(example\.(com|org|net)|w3\.org|schema\.org|your[\w-]*\.\w+)$")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "require")


@dataclass(frozen=True)
class Trace:
    kind: Kind
    value: str
    file: str
    line: int
    faint: bool = False  # weak evidence, which counts only if a signature matches it


def is_code(path: str) -> bool:
    return not _NOT_CODE.search(path)


def without_comments(path: str, text: str) -> str:
    """Replace comments with spaces, keeping line numbers and offsets."""
    scanner = _SCANNERS[bool(_HASH_COMMENTS.search(path))]
    return scanner.sub(lambda found: found["string"] or _blank(found), text)


def without_addresses(text: str) -> str:
    return re.sub(r"//[^\s\"'`]+\.[^\s\"'`]+", "", text)


def added_traces(
    before: Mapping[str, str], after: Mapping[str, str], attributes: Iterable[str]
) -> list[Trace]:
    """Return the traces that the change added.

    Anything already in the starter is ignored, even if it moved. A host that is split across variables is
    missed.
    """
    attributes = list(attributes)

    def family(trace: Trace) -> tuple[str, str]:
        return "package" if trace.kind in ("import", "declared") else trace.kind, trace.value

    existing = {family(trace) for path, text in before.items() for trace in _traces(path, text, attributes)}
    found = (trace for path, text in sorted(after.items()) for trace in _traces(path, text, attributes))
    first: dict[tuple[str, str, bool], Trace] = {}
    for trace in found:
        if family(trace) not in existing:
            first.setdefault((trace.kind, trace.value, trace.faint), trace)
    return [
        trace for trace in first.values() if not trace.faint or (trace.kind, trace.value, False) not in first
    ]


def _traces(path: str, text: str, attributes: list[str]) -> Iterator[Trace]:
    if not is_code(path):
        return
    code = without_comments(path, text).replace("\\/", "/")  # as JSON may write a slash
    is_manifest = path.rpartition("/")[2] in ("package.json", "composer.json")
    for kind, value, offset, faint in _declared(code) if is_manifest else _used(code, attributes):
        yield Trace(kind, value, path, code.count("\n", 0, offset) + 1, faint)


def _declared(manifest: str) -> Iterator[Found]:
    try:
        data = json.loads(manifest)
        names = [name for section in _DEPENDENCIES for name in data.get(section) or ()]
    except (ValueError, AttributeError, TypeError, RecursionError):
        # Invalid JSON, such as a trailing comma, still shows what the agent chose.
        sections = re.findall(rf'"(?:{"|".join(_DEPENDENCIES)})"\s*:\s*\{{([^{{}}]*)', manifest)
        names = re.findall(r'"([^"\s]+)"\s*:', "\n".join(sections))
    for name in names:
        if isinstance(name, str) and not name.startswith("@types/"):
            yield "declared", name.lower()[:200], max(manifest.find(f'"{name}"'), 0), False


def _used(code: str, attributes: list[str]) -> Iterator[Found]:
    code = _DISABLED_APP_EMBED.sub(_blank, code)
    for block in _APP_BLOCK.finditer(code):
        if not any(block[0] in f"{attribute}/" for attribute in attributes):
            yield "attribute", block[0], block.start(), False
    for attribute in attributes:
        if found := re.search(_attribute_pattern(attribute), code, re.I):
            yield "attribute", attribute, found.start(), False
    for found in _IMPORT.finditer(code):
        if package := _PACKAGE.match(found[1]):
            yield "import", package[0].lower(), found.start(1), False
    for found in _URL.finditer(_INERT.sub(_blank, code)):
        host, path = (found["host"] or found["bare"]).lower().removeprefix("."), found["path"] or ""
        prefix = _PACKAGE_HOSTS.get(host)
        if prefix and path.startswith(prefix) and (package := _PACKAGE.match(path, len(prefix))):
            yield "import", package[0].lower(), found.end(), False
        else:
            faint = found["alone"] or _PLACEHOLDER_HOST.search(host) or _IMAGE.search(path)
            yield "host", host, found.end(), bool(faint)


def _attribute_pattern(attribute: str) -> str:
    """Build a pattern that matches whole words, with any spacing or quotes, but not inside a selector."""
    words = [re.sub("['\"]", "['\"]", re.escape(word)) for word in attribute.split()]
    words = [word.replace(r"\(", r"\s?\(") for word in words]
    start, end = (
        (r"(?<![\w\[-])" if attribute[0].isalnum() else ""),
        (r"(?![\w-])" if attribute[-1].isalnum() else ""),
    )
    return start + r"\s+".join(words) + end


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])
