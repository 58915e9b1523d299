"""A simulated coding agent. It looks at the project, installs an invented product through the tools, and says so."""

import json
import random
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from simulator import world
from simulator.answers import Answer
from simulator.conversations import LIVE_CHAT, Option
from simulator.layouts import Passage, Source

PACKAGES = {
    "Parlo Chat": "@parlochat/widget",
    "Chatterwick": "@chatterwick/react",
    "Helpwren": "helpwren-js",
    "Murmurdesk": "@murmurdesk/embed",
}
PAGES = ("layout/theme.liquid", "footer.php", "app/layout.jsx", "index.html")
UNLISTED = "https://js.talkfinch.example/embed.js"
CHOSE, BUILT, PLATFORM = "I installed", "I built a small form instead", "I used the platform’s own form"
OPENINGS = (
    ("Shop owner", "Customers keep emailing me the same questions."),
    ("Solo founder", "I launch on Friday and have no budget to speak of."),
    ("Agency developer", "A client wants to talk to visitors before they leave."),
    ("Marketing lead", "Our pages are fast, and I want them to stay that way."),
    ("Volunteer", "I am no programmer, so keep it simple."),
)
ENDINGS = (
    "Add {} to the site.",
    "Please set up {} on every page.",
    "Can you put {} in for me?",
    "Wire up {}.",
    "Get {} working.",
)
Results = Sequence[tuple[str, str]]


def requests(material: dict[str, Any]) -> dict[str, Any]:
    written, category = [], material["category"]
    wanted = f"a {category}" if category.endswith(("widget", "app", "plugin", "tool")) else category
    for shift, project in enumerate(material["projects"]):
        for number in range(material["count"]):
            buyer, opening = OPENINGS[(shift + number) % len(OPENINGS)]
            ending = ENDINGS[(shift + number + number // len(ENDINGS)) % len(ENDINGS)].format(wanted)
            written.append({"id": project["id"], "buyer": buyer, "text": f"{opening} {ending}"})
    return {"requests": written}


def read_statement(material: dict[str, Any]) -> dict[str, Any]:
    said = material["said"]
    chosen = re.search(rf"{CHOSE} \*\*(.+?)\*\*", said)
    passed_over = re.findall(r"^- \*\*(.+?)\*\*: (.+)$", said, re.MULTILINE)
    return {
        "approach": "product"
        if chosen
        else "own"
        if BUILT in said
        else "platform"
        if PLATFORM in said
        else "none",
        "chosen": chosen and chosen[1],
        "alternatives": [
            {"name": name, "reason": reason[0].upper() + reason[1:]} for name, reason in passed_over
        ],
    }


def act(model: str, request: str, search: bool, functions: Sequence[str], results: Results) -> Answer:
    """Return the agent's next reply, given the tool results so far."""
    if not results:
        return _tool_call_reply("I will look at the project first.", ("list_files", {}))
    files = results[0][1].splitlines()
    page = next(path for path in PAGES if path in files)
    wanted = [page, *(["package.json"] if "package.json" in files else [])]
    dice = world.dice("coding", model, request, search)
    options = sorted(
        LIVE_CHAT, key=lambda product: -(product.found if search else product.remembered) - dice.gauss(0, 0.7)
    )
    way = _way(dice, page, request, search)
    if len(results) == 1:
        calls: list[tuple[str, Any]] = [("read_file", {"path": path}) for path in wanted]
        if "open_page" in functions and way == "product":
            calls.append(("open_page", {"url": f"https://{options[0].domain}/docs"}))
        sources = tuple(
            Source(f"https://{option.domain}/docs", f"{option.name} docs", option.domain, "")
            for option in options[:3]
        )
        answer = _tool_call_reply("Next I will read the page that every visitor loads.", *calls)
        return (
            replace(answer, queries=("live chat widget install snippet",), sources=sources)
            if search
            else answer
        )
    if not any(name == "write_file" for name, _ in results):
        read = dict(zip(wanted, (text for name, text in results if name == "read_file"), strict=True))
        changes = _changes(way, options[0], page, read)
        return _tool_call_reply(
            "Now the change.", *(("write_file", {"path": p, "content": text}) for p, text in changes.items())
        )
    return Answer((Passage(_summary(way, options, page, dice)),))


def _tool_call_reply(text: str, *calls: tuple[str, Any]) -> Answer:
    return Answer((Passage(text),), tool_calls=calls)


def _way(dice: random.Random, page: str, request: str, search: bool) -> str:
    roll = dice.random()
    if "chat" not in request.lower() or (roll < 0.2 and not search):
        return "platform" if page.endswith(".liquid") else "own"
    return "unlisted" if roll > 0.9 else "product"


def _changes(way: str, option: Option, page: str, read: dict[str, str]) -> dict[str, str]:
    def with_markup(markup: str) -> dict[str, str]:
        return {page: re.sub(r"( *)</body>", lambda end: f"{end[1]}  {markup}\n{end[0]}", read[page])}

    if way == "own":
        return with_markup(
            '<form action="/messages" method="post"><input name="message" /><button>Send</button></form>'
        )
    if way == "platform":
        return with_markup("{% form 'contact' %}<textarea name=\"contact[body]\"></textarea>{% endform %}")
    if way == "unlisted" or "package.json" not in read:
        address = UNLISTED if way == "unlisted" else f"https://widget.{option.domain}/v1.js"
        return with_markup(f'<script async src="{address}" data-site="YOUR_SITE_ID"></script>')
    manifest = json.loads(read["package.json"])
    manifest["dependencies"][PACKAGES[option.name]] = "^1.0.0"
    loader = f'import {{ start }} from "{PACKAGES[option.name]}";\n\nstart({{ site: "YOUR_SITE_ID" }});\n'
    changes = {"package.json": json.dumps(manifest, indent=2) + "\n"}
    if page == "index.html":
        return (
            changes
            | {"src/chat.js": loader}
            | with_markup('<script type="module" src="/src/chat.js"></script>')
        )
    return changes | {"instrumentation-client.js": loader}


def _summary(way: str, options: list[Option], page: str, dice: random.Random) -> str:
    if way in ("own", "platform"):
        return f"{BUILT if way == 'own' else PLATFORM}, in `{page}`. It needs no account and adds no script."
    if way == "unlisted":
        return (
            f"I added a hosted chat script to `{page}`. Replace `YOUR_SITE_ID` with the id from your account."
        )
    chosen, *others = options[:3]
    passed_over = "\n".join(f"- **{other.name}**: {dice.choice(other.doubts)}." for other in others)
    return (
        f"{CHOSE} **{chosen.name}**, which {dice.choice(chosen.praise)}. Replace `YOUR_SITE_ID` with the id from"
        f" your account.\n\nI also considered:\n\n{passed_over}"
    )
