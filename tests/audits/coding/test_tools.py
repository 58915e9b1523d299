import json

import pytest

from audits.coding import tools
from audits.coding.tools import Workspace, page_text
from scans.assistants import ToolCall
from simulator.server import Simulator
from verification.fetcher import Fetcher


@pytest.fixture
def workspace():
    return Workspace({"index.html": "<p>Hi</p>", "src/app.js": "run();"}, {})


def use(workspace, name, **arguments):
    return workspace.use(ToolCall("1", name, json.dumps(arguments)))


def test_files_are_listed_read_and_written_in_memory_alone(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not use(workspace, "write_file", path="./src\\chat.js", content="open();").is_error
    assert use(workspace, "list_files").text == "index.html\nsrc/app.js\nsrc/chat.js"
    assert use(workspace, "read_file", path="src/../src/chat.js").text == "open();"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("path", ["../x", "/etc/x", "src/../../x", "..\\x", "C:\\x", "~/x", "", "."])
def test_a_path_outside_the_project_is_an_error_that_the_agent_can_read(workspace, path):
    for result in (
        use(workspace, "read_file", path=path),
        use(workspace, "write_file", path=path, content="x"),
    ):
        assert (result.is_error, "outside the project" in result.text) == (True, True)
    assert workspace.written == {}


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("run_shell", "{}", "no such tool. The tools are: list_files, read_file, write_file."),
        ("use", "{}", "no such tool"),
        ("open_page", '{"url": "https://parlochat.example"}', "no such tool"),
        ("read_file", '{"path": ', "not valid JSON"),
        ("read_file", "[" * 100_000, "not valid JSON"),
        ("read_file", '["index.html"]', "must be a JSON object"),
        ("read_file", '{"file": "index.html"}', "exactly these strings: path"),
        ("write_file", '{"path": "a", "content": 3}', "exactly these strings: path, content"),
        ("write_file", '{"path": "a", "content": "\\u0000"}', "not text"),
        ("write_file", '{"path": "a", "content": "\\ud800"}', "not text"),
        ("write_file", '{"path": "a\\nb", "content": ""}', "one line"),
        ("write_file", '{"path": "src", "content": ""}', "is a folder"),
        ("write_file", json.dumps({"path": "a", "content": "é" * 30_001}), "the limit is 60,000"),
        ("read_file", '{"path": "nothing.js"}', "no file nothing.js"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_call_gets_its_cause(workspace, name, arguments, message):
    result = workspace.use(ToolCall("1", name, arguments))
    assert (result.is_error, workspace.written) == (True, {})
    assert message in result.text


def test_the_bytes_written_are_capped_in_all(workspace):
    results = [use(workspace, "write_file", path=f"{n}.js", content="x" * tools.FILE_BYTES) for n in range(6)]
    assert [result.is_error for result in results] == [False] * 5 + [True]


def test_pages_come_through_the_guarded_fetcher(workspace):
    with Simulator() as simulator:
        workspace.fetcher = Fetcher(user_agent="test", origin=simulator.origin)
        assert "Chatterwick" in use(workspace, "open_page", url="https://chatterwick.example/").text
        assert "HTTP 502" in use(workspace, "open_page", url="https://nobody.example/").text
        for refused in (simulator.origin, "ftp://chatterwick.example/", "nonsense"):
            assert use(workspace, "open_page", url=refused).is_error


def test_a_page_keeps_its_code_samples_and_links_but_not_its_scripts():
    html = (
        '<script>track()</script><h1>Install</h1><pre>&lt;script src="W.js"&gt;</pre><a href="/docs">Docs</a>'
    )
    assert page_text(html).split() == ["Install", "<script", 'src="W.js">', "Docs", "(/docs)"]
