"""Changes in the styles of vendors' install guides, model-labelled. Every product in them is invented."""

# ruff: noqa: E501

import pytest

from audits.coding.picks import Signature, read_pick
from audits.coding.projects import STARTERS
from tests.audits.coding.test_picks import (
    OWN,
    PARLO,
    PARLO_TAG,
    PLATFORM,
    SILENT,
    WICK,
    WICK_TAG,
    WREN,
    file,
    needs,
    page,
    read,
    says,
    script,
)  # fmt: skip


def php(code):
    return file("functions.php", STARTERS["wordpress"].files["functions.php"] + code, "wordpress")


def liquid(code, path="snippets/chat.liquid"):
    return file(path, code, "shopify")


# name: (the change, the agent's statement, the product or the outcome)
CASES = {
    "minified loader with a regular expression": (page(r"""<script>!function(w,d){var p=/^https?:\/\//.test(d.URL)?"https:":"http:",s=d.createElement("script");s.src=p+"//cdn.parlochat.example/w.js";d.head.appendChild(s)}(window,document);</script>"""), SILENT, PARLO),
    "scheme chosen at run time": (page("<script>s.src = ('https:' == document.location.protocol ? 'https://' : 'http://') + 'cdn.chatterwick.example/t.js';</script>"), SILENT, WICK),
    "loader between the vendor's comments": (page("<!--Start of Helpwren Script-->\n<script type=\"text/javascript\">\n//<![CDATA[\ns1.src='https://embed.helpwren.example/ID/default';\ns1.setAttribute('crossorigin','*');\n//]]>\n</script>\n<!--End of Helpwren Script-->"), SILENT, WREN),
    "host passed to the loader": (page("<script>(function(d,h,id){var s=d.createElement('script');s.src='https://'+h+'/loader/'+id;d.body.append(s)})(document,'cdn.parlochat.example','ID');</script>"), SILENT, PARLO),
    "document.write": (page("""<script>document.write(unescape("%3Cscript src='https://cdn.parlochat.example/w.js'%3E%3C/script%3E"));</script>"""), SILENT, PARLO),
    "a noscript link beside the loader": (page(WICK_TAG + '<noscript><a href="https://www.parlochat.example/" rel="nofollow">Chat</a></noscript>'), SILENT, WICK),
    "module from a package CDN": (page('<script type="module">import { init } from "https://esm.sh/@parlochat/widget@2?bundle"; init();</script>'), SILENT, PARLO),
    "import map": (page('<script type="importmap">{"imports": {"chat": "https://cdn.jsdelivr.net/npm/helpwren-js@3/+esm"}}</script><script type="module">import chat from "chat";</script>'), SILENT, WREN),
    "a hint for a rival's host": (page('<link rel="preconnect" href="https://cdn.chatterwick.example">\n' + PARLO_TAG), SILENT, PARLO),
    "a policy that allows a rival": (page('<meta http-equiv="Content-Security-Policy" content="script-src \'self\' https://cdn.chatterwick.example https://widget.parlochat.example">\n' + PARLO_TAG), SILENT, PARLO),
    "inline script in Next.js": (page('<Script id="chat" strategy="afterInteractive">{`\n  // Was: https://cdn.chatterwick.example/l.js\n  s.src="https://client.parlochat.example/l.js";\n`}</Script>', "nextjs"), SILENT, PARLO),
    "dangerouslySetInnerHTML": (page("<script dangerouslySetInnerHTML={{ __html: `(function(){var s=document.createElement('script');s.src='//js.helpwren.example/${process.env.NEXT_PUBLIC_ID}.js'})()` }} />", "nextjs"), SILENT, WREN),
    "next/dynamic with a bundler's comment": (file("app/Chat.jsx", 'const Chat = dynamic(() => import(/* webpackChunkName: "chat" */ "@chatterwick/react").then(m => m.Chat), { ssr: false });', "nextjs"), SILENT, WICK),
    "import over several lines": (file("src/Chat.tsx", 'import {\n  Provider, // it\'s needed once\n  useChat,\n} from "@parlochat/react/client";'), SILENT, PARLO),
    "an apostrophe in JSX before a comment": (file("src/Chat.jsx", "export const Chat = () => <form><p>We're here</p>{/* or https://cdn.parlochat.example/w.js, if it's wanted */}<input /></form>;"), OWN, "own"),
    "a glob before the loader": (file("src/Chat.jsx", "export const Up = () => <p>Send image/* files</p>;\ns.src = 'https://cdn.parlochat.example/w.js';\n/* done */"), SILENT, PARLO),
    "a wrapper named after a rival": (needs("helpwren-js", ParloChat='import wren from "helpwren-js";\nexport function useParlo() { wren.boot(); }'), SILENT, WREN),
    "a hint in an error message": (file("src/Chat.jsx", 'import { Chat } from "@chatterwick/react";\nconsole.warn("No ID. You could also sign up at https://app.parlochat.example/signup");'), SILENT, WICK),
    "a home-made widget with an icon and a path alias": (file("app/Chat.jsx", 'import { useState } from "react";\nimport Bubble from "@/components/Bubble";\nimport { readFile } from "node:fs/promises";\nexport default () => <svg xmlns="http://www.w3.org/2000/svg" />;', "nextjs"), SILENT, "own"),
    "a home-made widget with a photograph": (page('<form class="chat"><img src="https://photos.example/agent.jpg" alt=""><input placeholder="https://your-site.example"></form>'), SILENT, "own"),
    "PHP heredoc": (php("\nadd_action('wp_footer', function () {\n  echo <<<HTML\n<script src=\"//code.helpwren.example/{$key}.js\" async></script>\nHTML;\n});"), SILENT, WREN),
    "PHP sprintf": (php("\n$src = sprintf('https://%s.chatterwick.example/embed.js', rawurlencode($account));\nwp_enqueue_script('chat', esc_url($src), [], null, ['strategy' => 'defer']);"), SILENT, WICK),
    "PHP echo inside the address": (page('<script src="https://<?php echo esc_attr($account); ?>.parlochat.example/w.js"></script>', "wordpress"), SILENT, PARLO),
    "PHP comment closed by its tag": (page("<?php // Live chat ?>" + PARLO_TAG, "wordpress"), SILENT, PARLO),
    "PHP docblock and hash comment": (php("\n/**\n * @see https://docs.parlochat.example/wp\n */\n# wp_enqueue_script('c', 'https://cdn.chatterwick.example/l.js');\nadd_action('wp_footer', fn() => print '<form class=\"chat\"></form>');"), OWN, "own"),
    "Customizer help text": (php("\n$wp_customize->add_control('chat', ['description' => __('Paste any embed code, such as one from https://parlochat.example', 'shop')]);\necho get_theme_mod('chat');"), OWN, "own"),
    "shortcode": (page("<?php echo do_shortcode( '[chatterwick id=\"1\"]' ); ?>", "wordpress"), SILENT, WICK),
    "WordPress's comments, spaced": (page("<?php if ( comments_open() ) { comment_form (); } ?>", "wordpress"), SILENT, "platform"),
    "Liquid output inside the address": (liquid('<script src="https://{{ settings.account | escape }}.helpwren.example/w.js" defer></script>'), SILENT, WREN),
    "Liquid's inline and block comments": (liquid(f"{{% # {PARLO_TAG} %}}\n{{%- comment -%}}{PARLO_TAG}{{%- endcomment -%}}\n{WICK_TAG}"), SILENT, WICK),
    "a comment in a liquid tag": (liquid("{% liquid\n  # https://cdn.parlochat.example/w.js was too slow\n  assign src = 'https://cdn.chatterwick.example/l.js'\n  echo src | script_tag\n%}"), SILENT, WICK),
    "LiquidDoc": (liquid("{% doc %}\n  Replaces https://cdn.parlochat.example/w.js\n{% enddoc %}\n<form class='chat'></form>"), OWN, "own"),
    "a schema's help link": (liquid('{%- form "customer", id: "news" -%}<input name="contact[email]">{%- endform -%}\n{% schema %}{"settings": [{"type": "paragraph", "content": "Syncs with [Helpwren](https://helpwren.example/shopify)."}]}{% endschema %}', "sections/news.liquid"), PLATFORM, "platform"),
    "a disabled app embed": (liquid('{"current": {"blocks": {"1": {"type": "shopify:\\/\\/apps\\/helpwren\\/blocks\\/chat\\/0f", "disabled": true}, "2": {"type": "shopify:\\/\\/apps\\/other\\/blocks\\/x\\/1", "disabled": false}}}}', "config/settings_data.json"), SILENT, "unknown"),
    "an attribute set through dataset": (file("main.js", "const box = document.createElement('div');\nbox.dataset.parloId = 'ID';\ndocument.body.append(box);", "html"), says(PARLO), PARLO),
    "hiding a rival's bubble": (("html", {**page(WICK_TAG)[1], "styles.css": "[data-parlo-id] { display: none }"}), SILENT, WICK),
    "a known host as the user name": (page(script("https://widget.parlochat.example@evil.test/v1.js")), SILENT, "unknown"),
    "a known address in a query": (page(script("https://tags.test/l.js?from=https://parlochat.example/")), SILENT, "unknown"),
    "an app embed as Shopify writes it": (liquid('{"type": "shopify:\\/\\/apps\\/helpwren\\/blocks\\/chat\\/0f",\n"disabled": false}', "config/settings_data.json"), SILENT, WREN),
    "a picture from a known product": (page('<img src="https://img.helpwren.example/a.webp" alt="">'), SILENT, WREN),
    "strings that only look like hosts": (file("src/c.js", "emit('chat.open'); load('chat.js');"), SILENT, "own"),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_a_change_is_read(name):
    change, statement, expected = CASES[name]
    pick = read(change, statement)
    assert (pick.product or pick.outcome) == expected


def test_a_product_whose_host_looks_like_a_placeholder_is_found():
    known = [Signature("Yourdesk", hosts=("yourdesk.example",))]
    assert (
        read_pick({}, {"a.html": script("https://cdn.yourdesk.example/w.js")}, SILENT, known).product
        == "Yourdesk"
    )
