from scans.assistants import v0

from .bodies import KEY


def test_a_build_goes_through_the_real_client(vendor, monkeypatch):
    monkeypatch.setattr(v0, "POLL_SECONDS", 0)
    vendor.reply({"chat": {"id": "../c"}}).reply({"messageId": "m"}, 202)
    vendor.reply({"finishReason": "stop", "content": "Done."})
    vendor.reply({"files": [{"path": "a.js", "content": "b\0", "encoding": "utf8"}]})
    reply = vendor.ask("v0", files={"a.js": "a"})
    assert (reply.text, list(reply.files), reply.usage.cost) == ("Done.", ["a.js"], None)
    assert "\0" not in reply.files["a.js"]
    assert [each.path.removeprefix("/chats/") for each in vendor.received] == [
        *("from-files", "..%2Fc/messages/async", "..%2Fc/messages/m", "..%2Fc/files")
    ]
    assert {each.headers["authorization"] for each in vendor.received} == {f"Bearer {KEY}"}
