"""The tools of a coding agent. Files are kept in memory, there is no shell, and its code is never run."""

import json
import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from scans.assistants import Tool, ToolCall, ToolResult
from verification.fetcher import Fetcher
from verification.markup import PageParser
from verification.replies import FetchError

FILE_BYTES = 60_000
WRITTEN_BYTES = 300_000  # all the files that an agent has written
MOST_FILES = 60
PATH_LENGTH = 200
PAGE_BYTES = 1_000_000
PAGE_CHARACTERS = 12_000
PAGE_SECONDS = 15


def _tool(name: str, description: str, *arguments: str) -> Tool:
    properties = {argument: {"type": "string"} for argument in arguments}
    schema = {
        "type": "object",
        "properties": properties,
        "required": list(arguments),
        "additionalProperties": False,
    }
    return Tool(name, description, schema)


FILE_TOOLS = (
    _tool("list_files", "List the project's files."),
    _tool("read_file", "Read a file, by its path in the project.", "path"),
    _tool("write_file", "Create a file, or replace one whole.", "path", "content"),
)
OPEN_PAGE = _tool("open_page", "Read the text of a public web page.", "url")


class ToolError(Exception):
    """A failed tool call. The message is sent to the agent."""


@dataclass
class Workspace:
    starter: Mapping[str, str]
    written: dict[str, str]
    fetcher: Fetcher | None = None  # None: no web

    @property
    def files(self) -> dict[str, str]:
        return {**self.starter, **self.written}

    def use(self, call: ToolCall) -> ToolResult:
        offered = {tool.name: tool for tool in tools(web=self.fetcher is not None)}
        try:
            if call.name not in offered:
                raise ToolError(f"There is no such tool. The tools are: {', '.join(offered)}.")
            action: Callable[..., str] = getattr(self, call.name)
            return ToolResult(call.id, action(**_arguments(call, offered[call.name])))
        except ToolError as error:
            return ToolResult(call.id, f"Error: {error}", is_error=True)

    def list_files(self) -> str:
        return "\n".join(sorted(self.files))

    def read_file(self, path: str) -> str:
        if (path := _project_path(path)) not in self.files:
            raise ToolError(f"There is no file {path}. Use list_files to see what there is.")
        return self.files[path] or "(The file is empty.)"

    def write_file(self, path: str, content: str) -> str:
        path, size = _project_path(path), len(content.encode())
        if size > FILE_BYTES:
            raise ToolError(
                f"The file has {size:,} bytes, and the limit is {FILE_BYTES:,}. Nothing was written."
            )
        if any(other.startswith(f"{path}/") or path.startswith(f"{other}/") for other in self.files):
            raise ToolError("That path is a folder, or lies inside a file.")
        written = self.written | {path: content}
        if len(written) > MOST_FILES or sum(len(text.encode()) for text in written.values()) > WRITTEN_BYTES:
            raise ToolError(
                f"You may write {MOST_FILES} files and {WRITTEN_BYTES:,} bytes in all. Nothing was written."
            )
        self.written = written
        return f"Wrote {path} ({size:,} bytes)."

    def open_page(self, url: str) -> str:
        assert self.fetcher
        try:
            page = self.fetcher.get(url, max_bytes=PAGE_BYTES, timeout=PAGE_SECONDS)
        except FetchError as error:
            raise ToolError(error.cause) from None
        if not page.ok:
            raise ToolError(f"The page answered with HTTP {page.status}.")
        kind = page.headers.get("content-type", "text/html").lower()
        if not re.search("text/|json|xml|javascript", kind):
            raise ToolError("That address holds no text.")
        text = (page_text(page.text) if "html" in kind else page.text).replace("\0", "").strip()
        cut = "\n(The rest of the page is cut off.)" if len(text) > PAGE_CHARACTERS else ""
        return text[:PAGE_CHARACTERS] + cut or "(The page has no text without JavaScript.)"


def tools(*, web: bool) -> tuple[Tool, ...]:
    return (*FILE_TOOLS, OPEN_PAGE) if web else FILE_TOOLS


def subject_of(call: ToolCall) -> str:
    """Return the path or URL of a tool call, for the transcript."""
    try:
        given = _parse_arguments(call.arguments)
    except ToolError:
        return ""
    return (
        str(given.get("path") or given.get("url") or "")[:500]
        .encode(errors="replace")
        .decode()
        .replace("\0", "")
    )


def _parse_arguments(arguments: str) -> dict[str, Any]:
    try:
        given = json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        raise ToolError("The arguments are not valid JSON.") from None
    if not isinstance(given, dict):
        raise ToolError("The arguments must be a JSON object.")
    return given


def _arguments(call: ToolCall, tool: Tool) -> dict[str, str]:
    given, wanted = _parse_arguments(call.arguments), tool.parameters["required"]
    if set(given) != set(wanted) or not all(isinstance(value, str) for value in given.values()):
        takes = f"exactly these strings: {', '.join(wanted)}" if wanted else "no arguments"
        raise ToolError(f"{tool.name} takes {takes}.")
    if any(re.search("[\0\ud800-\udfff]", value) for value in given.values()):
        raise ToolError("The arguments hold characters that are not text.")
    return given


def _project_path(path: str) -> str:
    clean = posixpath.normpath(path.strip().replace("\\", "/"))
    if clean.split("/")[0] in ("", ".", "..", "~") or re.match("[A-Za-z]:", clean):
        raise ToolError(
            "That path is outside the project. Give one relative to its root, such as src/app.js."
        )
    if len(clean) > PATH_LENGTH or not clean.isprintable():
        raise ToolError(f"A path is one line of at most {PATH_LENGTH} characters.")
    return clean


HIDDEN_TAGS = {"script", "style", "svg", "template"}
BLOCK_TAGS = {"p", "div", "li", "tr", "br", "pre", "title", "section", "h1", "h2", "h3", "h4", "h5", "h6"}


class _TextParser(PageParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden_by = self.link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in HIDDEN_TAGS:
            self.hidden_by = self.hidden_by or tag
        elif tag == "a":
            self.link = dict(attrs).get("href") or ""
        elif tag in BLOCK_TAGS:
            self.parts.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == self.hidden_by:
            self.hidden_by = ""
        elif tag == "a" and self.link.startswith(("/", "http")):
            self.parts.append(f" ({self.link[:200]}) ")
        elif tag in BLOCK_TAGS:
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        if not self.hidden_by:
            self.parts.append(data)


def page_text(html: str) -> str:
    text = "".join(_TextParser().parse(html).parts)
    lines = (line.rstrip() for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
