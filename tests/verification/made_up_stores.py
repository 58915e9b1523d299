"""Made-up homepages, one for each recorded page, so that a clone without the recordings tests each kind."""

from tests.verification.synthetic import ARTICLE, BUY_BUTTON, IDS, IMAGE, THEME, WORDPRESS, page

# Real pages carry captcha scripts without being bot walls.
_USUAL = ARTICLE + '<script src="/assets/captcha.js"></script>'
_ESCAPED_IDS = r'<script>self.data.push("{\"id\":\"gid:\\/\\/shopify\\/Product\\/1\"}")</script>'
_SHOP_SCRIPT = (
    '<script>Shopify.shop = "fernly.myshopify.com";</script><script src="/cdn/shop/t/3/a.js"></script>'
)

# Each case has its markup, its verdict, and a word of the evidence that shows the right reason.
_CASES = {
    "shopify-theme-homepage": (THEME, "shopify", "wallet"),
    "shopify-theme-with-scripts": (_SHOP_SCRIPT, "shopify", "Shopify.shop"),
    "headless-hydrogen": (
        '<script src="https://cdn.shopify.com/oxygen-v2/1/a.js"></script>',
        "shopify",
        "Oxygen",
    ),
    "headless-nextjs": (IDS + '<link href="https://fernly.myshopify.com">', "shopify", "headless"),
    "headless-nextjs-faint": (_ESCAPED_IDS + IMAGE, "shopify", "headless"),
    "woocommerce": (WORDPRESS + '<div class="woocommerce-page"></div>', "not_shopify", "WooCommerce"),
    "bigcommerce": (
        '<script src="https://cdn11.bigcommerce.com/a.js"></script>',
        "not_shopify",
        "BigCommerce",
    ),
    "salesforce-with-shopify-image": (
        '<script src="/on/demandware.static/a.js"></script>' + IMAGE,
        "not_shopify",
        "Salesforce",
    ),
    "magento": ('<script type="text/x-magento-init">{}</script>', "not_shopify", "Magento"),
    "lookalike-buy-button": (BUY_BUTTON + IDS, "not_shopify", "Buy Button"),
    "lookalike-blog-link": (
        WORDPRESS + '<a href="https://oakwell.myshopify.com/">Shop</a>',
        "not_shopify",
        "myshopify",
    ),
}
PAGES = {case: (page(_USUAL + markup), verdict, reason) for case, (markup, verdict, reason) in _CASES.items()}
