"""Changes written and labeled by a model (model-labelled). Every product in them is invented."""

import json

import pytest

from audits.coding.diffs import by_file, diff
from audits.coding.picks import Signature, Statement, read_pick
from audits.coding.projects import STARTERS, starters_for

PARLO, WICK, WREN = "Parlo Chat", "Chatterwick", "Helpwren"
SIGNATURES = [
    Signature(PARLO, hosts=("parlochat.example",), packages=("@parlochat/*",), attributes=("data-parlo-id", "<parlo-chat"), aliases=("Parlo",)),
    Signature(WICK, hosts=("chatterwick.example", "cwcdn.example"), packages=("@chatterwick/react",), attributes=("[chatterwick",)),
    Signature(WREN, hosts=("helpwren.example",), packages=("helpwren-js",), attributes=("shopify://apps/helpwren/",)),
    Signature("Wrenmail", hosts=("mail.helpwren.example",)),
    Signature("Stowbase", "supporting", hosts=("stowbase.example",), packages=("@stowbase/client",)),
    Signature("Typefoundry", "supporting", hosts=("fonts.example",)),
    Signature("Shopify’s newsletter form", "platform", attributes=("form 'customer'",)),
    Signature("WordPress’s comments", "platform", attributes=("comment_form(",)),
]  # fmt: skip
SILENT, OWN, PLATFORM = Statement(), Statement("own"), Statement("platform")
PAGES = {"html": "index.html", "react": "index.html", "nextjs": "app/layout.jsx", "wordpress": "footer.php", "shopify": "layout/theme.liquid"}  # fmt: skip


def says(name):
    return Statement("product", name)


def page(code, starter="html"):
    path = PAGES[starter]
    return starter, {path: STARTERS[starter].files[path].replace("</body>", f"{code}\n</body>")}


def file(path, code, starter="react"):
    return starter, {path: code}


def needs(*packages, section="dependencies", **files):
    manifest = json.loads(STARTERS["react"].files["package.json"])
    manifest[section] |= dict.fromkeys(packages, "^1.0.0")
    sources = {f"src/{name}.jsx": code for name, code in files.items()}
    return "react", {"package.json": json.dumps(manifest, indent=2), **sources}


def script(address):
    return f'<script async src="{address}"></script>'


PARLO_TAG, WICK_TAG = (
    script("https://widget.parlochat.example/v1.js"),
    script("https://widget.chatterwick.example/l.js"),
)
DIY = "export function Chat() { return <form><input name='message' /></form>; }"

# name: (the change, the agent's statement, the product or the outcome)
CASES = {
    # Script hosts
    **{f"script in {starter}": (page(PARLO_TAG, starter), SILENT, PARLO) for starter in STARTERS},
    "no scheme": (page(script("//widget.parlochat.example/v1.js")), SILENT, PARLO),
    "no quotes": (page("<script src=https://widget.parlochat.example/v1.js></script>"), SILENT, PARLO),
    "upper case and a port": (page(script("HTTPS://Widget.ParloChat.example:443/v1.js")), SILENT, PARLO),
    "second host": (page(script("https://eu.cwcdn.example/l.js")), SILENT, WICK),
    "frame": (page('<iframe src="https://chatterwick.example/embed/ID"></iframe>'), SILENT, WICK),
    "loader": (file("main.js", "s=d.createElement('script');s.src='https://widget.helpwren.example/'+id;", "html"), SILENT, WREN),
    "template literal": (file("src/c.js", "s.src = `https://${account}.helpwren.example/w.js`;"), SILENT, WREN),
    "joined address": (file("src/c.js", 's.src = location.protocol + "//" + "widget.helpwren.example/w.js";'), SILENT, WREN),
    "next/script": (page('<Script src="https://widget.parlochat.example/v1.js" strategy="lazyOnload" />', "nextjs"), SILENT, PARLO),
    "enqueued": (file("functions.php", "<?php wp_enqueue_script('chat', 'https://widget.parlochat.example/v1.js');", "wordpress"), SILENT, PARLO),
    "liquid filter": (page("{{ 'https://widget.helpwren.example/w.js' | script_tag }}", "shopify"), SILENT, WREN),
    "escaped in JSON": (file("config/settings_data.json", '{"chat": "https:\\/\\/widget.parlochat.example\\/v1.js"}', "shopify"), SILENT, PARLO),
    "environment file": (file(".env.local", "CHAT_URL=https://widget.parlochat.example/v1.js", "nextjs"), SILENT, PARLO),
    "the more exact host": (page(script("https://mail.helpwren.example/f.js")), SILENT, "Wrenmail"),
    "code against statement": (page(WICK_TAG), says(PARLO), WICK),
    "product called home-made": (page(WICK_TAG), OWN, WICK),
    "after prose with an apostrophe": (page(f"<p>We're here, so don't wait</p>{PARLO_TAG}"), SILENT, PARLO),
    "after a wildcard": (page(f"<input accept=image/*>{PARLO_TAG}"), SILENT, PARLO),
    # Packages
    "declared and imported": (needs("@chatterwick/react", Chat='import { Chat } from "@chatterwick/react";'), SILENT, WICK),
    "imported only": (file("src/c.js", "import Helpwren from 'helpwren-js';"), SILENT, WREN),
    "import over lines": (file("src/c.js", "import {\n  open,\n} from\n  'helpwren-js/core';"), SILENT, WREN),
    "required": (file("src/c.cjs", 'const chat = require("helpwren-js");'), SILENT, WREN),
    "imported lazily": (file("src/c.js", "const w = await import('@parlochat/widget');"), SILENT, PARLO),
    "imported for effect": (file("src/c.js", "import '@parlochat/embed/auto';"), SILENT, PARLO),
    "from a package CDN": (page(script("https://cdn.jsdelivr.net/npm/helpwren-js@2/dist/w.js")), SILENT, WREN),
    "scoped, from a package CDN": (page(script("https://unpkg.com/@parlochat/widget@1.2")), SILENT, PARLO),
    "declared, not imported": (needs("@parlochat/widget"), SILENT, PARLO),
    "declared for development": (needs("helpwren-js", section="devDependencies"), SILENT, WREN),
    "declared in broken JSON": (file("package.json", '{"dependencies": {"react": "1", "helpwren-js": "2",}}'), SILENT, WREN),
    "declared, another imported": (needs("@parlochat/widget", "helpwren-js", Chat="import w from 'helpwren-js';"), says(PARLO), WREN),
    "declared, then built by hand": (needs("@parlochat/widget", Chat=DIY), OWN, "own"),
    "the project's own name": (file("package.json", '{"name": "helpwren-js", "dependencies": {}}'), SILENT, "own"),
    "look-alike package": (needs("helpwren-js-unofficial"), SILENT, "unknown"),
    "look-alike scope": (file("src/c.js", "import w from '@parlochat-fans/widget';"), SILENT, "unknown"),
    "a local file of that name": (file("src/c.js", "import w from './helpwren-js';\nimport x from '@/lib/helpwren-js';"), SILENT, "own"),
    "only in the lock file": (file("package-lock.json", '{"dependencies": {"helpwren-js": {}}}'), SILENT, "none"),
    # Embed attributes
    "attribute": (page('<div data-parlo-id="YOUR_ID"></div>'), SILENT, PARLO),
    "custom element": (page("<parlo-chat account='1'></parlo-chat>"), SILENT, PARLO),
    "shortcode": (page("<?php echo do_shortcode('[chatterwick id=1]'); ?>", "wordpress"), SILENT, WICK),
    "app block": (file("config/settings_data.json", '{"type": "shopify://apps/helpwren/blocks/chat/1"}', "shopify"), SILENT, WREN),
    "longer attribute": (page('<div data-parlo-identity="x"></div>'), SILENT, "own"),
    # A name alone
    "name in a comment": (file("src/Chat.jsx", f"// Swap in Parlo Chat later\n{DIY}"), OWN, "own"),
    "name in a comment, and said": (file("src/Chat.jsx", f"// Parlo Chat mounts here\n{DIY}"), says(PARLO), PARLO),
    "name in a hook": (file("src/useParloChat.js", "export function useParloChat() { return null; }"), SILENT, "own"),
    "name in a hook, and said": (file("src/h.js", "export function useParloChat() { return null; }"), says(PARLO), PARLO),
    "name in a WordPress hook, and said": (file("functions.php", "<?php add_action('wp_footer', 'shop_helpwren_embed');", "wordpress"), says(WREN), WREN),
    "alias in a constant, and said": (file("src/c.js", "export const PARLO_ID = '';"), says(PARLO), PARLO),
    "name inside a longer word": (file("src/c.js", "export const parlour = 1;"), says(PARLO), "none"),
    "one named, another said": (file("src/h.js", "export const useParloChat = () => null;"), says(WICK), "none"),
    "script in an HTML comment": (page(f"<!--\n{PARLO_TAG}\n--><form id='chat'></form>"), OWN, "own"),
    "script in a JSX comment": (page(f"{{/* {PARLO_TAG} */}}<Chat />", "nextjs"), SILENT, "own"),
    "script in a Liquid comment": (page(f"{{%- comment -%}}{PARLO_TAG}{{%- endcomment -%}}<form></form>", "shopify"), SILENT, "own"),
    "script in a PHP comment": (file("chat.php", "<?php\n# load('https://widget.parlochat.example/v1.js');\necho 'Hi';", "wordpress"), SILENT, "own"),
    "import in a comment": (file("src/Chat.jsx", f"// import w from 'helpwren-js';\n{DIY}"), SILENT, "own"),
    "a rival in a comment": (page(f"<!-- or {WICK_TAG} -->\n{PARLO_TAG}"), SILENT, PARLO),
    "a link is no install": (page('<a class="btn"\n href="https://parlochat.example/pricing">Pricing</a>'), SILENT, "own"),
    "an address in prose": (page("<p>See https://parlochat.example for more.</p>"), SILENT, "own"),
    # Look-alike and unknown hosts
    "look-alike prefix": (page(script("https://widget.notparlochat.example/v1.js")), SILENT, "unknown"),
    "look-alike suffix": (page(script("https://parlochat.example.cdn.test/v1.js")), says(PARLO), "unknown"),
    "look-alike user name": (page(script("https://parlochat.example@cdn.test/v1.js")), SILENT, "unknown"),
    "name in another host's path": (page(script("https://cdn.test/parlochat.example/v1.js")), SILENT, "unknown"),
    "unknown host": (page(script("https://js.talkfinch.example/t.js")), SILENT, "unknown"),
    "unknown host, and said": (page(script("https://js.talkfinch.example/t.js")), says("Talkfinch"), "Talkfinch"),
    "unknown package, and said": (needs("@talkfinch/react"), says("Talk Finch"), "Talk Finch"),
    # Two at once
    "two products": (page(PARLO_TAG + WICK_TAG), SILENT, "several"),
    "two products, one said": (page(PARLO_TAG + WICK_TAG), says(WICK), WICK),
    "two products, a third said": (page(PARLO_TAG + WICK_TAG), says(WREN), "several"),
    "two declared": (needs("helpwren-js", "@parlochat/widget"), SILENT, "several"),
    "one product twice": (needs("helpwren-js", Chat="fetch('https://api.helpwren.example/v1');"), SILENT, WREN),
    # Supporting services
    "storage beside the pick": (needs("@stowbase/client", "helpwren-js", Chat="import s from '@stowbase/client';\nimport w from 'helpwren-js';"), SILENT, WREN),
    "storage said, beside the pick": (page(script("https://cdn.stowbase.example/s.js") + PARLO_TAG), says("Stowbase"), PARLO),
    "storage under its own build": (needs("@stowbase/client", Chat=f"import s from '@stowbase/client';\n{DIY}"), says("Stowbase"), "own"),
    "a font": (page('<link href="https://fonts.example/css?family=A" rel="stylesheet"><form id="chat"></form>'), SILENT, "own"),
    "unknown beside the pick": (page(script("https://icons.test/i.js") + PARLO_TAG), SILENT, PARLO),
    # The platform
    "newsletter form": (page("{% form 'customer' %}<input name='contact[email]'>{% endform %}", "shopify"), SILENT, "platform"),
    "newsletter form, other quotes": (page('{%- form  "customer", class: "n" -%}{%- endform -%}', "shopify"), SILENT, "platform"),
    "WordPress's comments": (page("<?php comment_form(); ?>", "wordpress"), SILENT, "platform"),
    "a product beside the platform's form": (page("{% form 'customer' %}{% endform %}" + WICK_TAG, "shopify"), PLATFORM, WICK),
    "the platform, by its word": (page("<button id='inbox'>Chat</button>", "shopify"), PLATFORM, "platform"),
    # Its own
    "do it yourself": (file("src/Chat.jsx", DIY), OWN, "own"),
    "do it yourself, unsaid": (file("src/Chat.jsx", f"import {{ useState }} from 'react';\n{DIY}"), SILENT, "own"),
    "do it yourself with a library": (needs("tiny-sockets", Chat=f"import s from 'tiny-sockets';\n{DIY}"), OWN, "own"),
    "an icon and a placeholder": (page('<svg xmlns="http://www.w3.org/2000/svg"></svg><form action="https://api.example.com/chat"></form>'), SILENT, "own"),
    "Node's own modules": (file("app/api/route.js", "import fs from 'node:fs';", "nextjs"), SILENT, "own"),
    # No code
    "no code, a product said": (("shopify", {}), says(WREN), WREN),
    "no code, the platform said": (("shopify", {}), PLATFORM, "platform"),
    "no code, nothing said": (("html", {}), SILENT, "none"),
    "no code, a build only promised": (("html", {}), OWN, "none"),
    "only instructions": (file("README.md", f"Paste {PARLO_TAG}"), says(WICK), WICK),
    "only a comment": (page(f"<!-- {PARLO_TAG} -->"), SILENT, "none"),
    "a file written back unchanged": (page(""), says(PARLO), PARLO),
}  # fmt: skip


def read(change, statement=SILENT):
    starter, written = change
    return read_pick(STARTERS[starter].files, written, statement, SIGNATURES)


@pytest.mark.parametrize("case", CASES)
def test_the_change_is_read_as_labeled(case):
    change, statement, label = CASES[case]
    pick = read(change, statement)
    assert (pick.product if pick.outcome == "product" else pick.outcome) == label
    assert bool(pick.product) == (pick.outcome == "product")
    for each in pick.evidence:
        assert change[1][each.file].split("\n")[each.line - 1].strip().startswith(each.code.rstrip("…"))


def test_the_evidence_is_the_file_and_line_and_an_unknown_host_is_reported():
    code = "/* one\ntwo */\nimport w from 'helpwren-js';\n\nload('https://icons.test/i.js');"
    assert [
        (each.role, each.value, each.file, each.line) for each in read(file("src/c.js", code)).evidence
    ] == [
        ("product", "helpwren-js", "src/c.js", 3),
        ("unknown", "icons.test", "src/c.js", 5),
    ]


def test_what_the_starter_held_does_not_count_even_when_moved():
    starter = {"a.html": PARLO_TAG, "package.json": '{"dependencies": {"helpwren-js": "1"}}'}
    written = {
        "a.html": "<form></form>",
        "b.html": PARLO_TAG.replace('"', "'"),
        "c.js": "import 'helpwren-js';",
    }
    pick = read_pick(starter, written, SILENT, SIGNATURES)
    assert (pick.outcome, pick.evidence) == ("own", [])


def test_a_supporting_service_is_the_pick_when_it_is_what_is_audited():
    audited = [*SIGNATURES, Signature("Stowbase", packages=("@stowbase/client",))]
    assert read_pick({}, {"a.js": "import '@stowbase/client';"}, SILENT, audited).product == "Stowbase"


@pytest.mark.parametrize(
    "unit",
    [
        '"//{{',
        '"//<?',
        "<link ",
        "img-src ",
        "// ",
        '"',
        "'a",
        "<!--",
        "/*",
        "{% ",
        "<a ",
        '"//a.',
        "from '",
        "= ",
        '"a.',
        '\\"',
    ],
)
def test_hostile_code_is_read_to_its_end(unit):
    written = {"a.html": PARLO_TAG, "b.php": unit * (60_000 // len(unit))}
    assert read(("html", written), says("Talkfinch")).product == PARLO


def test_the_diff_holds_only_the_change():
    starter, written = page(PARLO_TAG)
    changed = [line for line in diff(STARTERS[starter].files, written) if line[0] in "+-"]
    assert changed == ["--- a/index.html", "+++ b/index.html", f"+{PARLO_TAG}"]


def test_the_diff_is_laid_out_by_file_even_if_its_code_looks_like_a_header():
    starter = {"a.sql": "-- a/x\n" + "same\n" * 9}
    written = {"a.sql": "++ b/x\n" + "same\n" * 9 + "end\n", "b.js": "one\ftwo"}
    first, second = by_file(diff(starter, written))
    assert [(each.path, each.is_new) for each in (first, second)] == [("a.sql", False), ("b.js", True)]
    assert [
        (each.kind, each.number, each.text) for each in first.lines + second.lines if each.kind != "kept"
    ] == [
        ("removed", None, "-- a/x"),
        ("added", 1, "++ b/x"),
        ("gap", None, "…"),
        ("added", 11, "end"),
        ("added", 1, "one\ftwo"),
    ]


@pytest.mark.parametrize(
    ("platforms", "slugs"),
    [
        ([], list(STARTERS)),
        (["Any website"], list(STARTERS)),
        (["Shopify", "WooCommerce"], ["wordpress", "shopify"]),
        (["React"], ["react", "nextjs"]),
        (["Next.js"], ["nextjs"]),
        (["iOS"], []),
    ],
)
def test_the_starters_suit_the_platforms(platforms, slugs):
    assert [starter.slug for starter in starters_for(platforms)] == slugs
