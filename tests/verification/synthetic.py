"""Synthetic pages and replies for the store check."""

import json
import time

POWERED = {"powered-by": "Shopify"}
IMAGE = '<img src="https://cdn.shopify.com/s/files/1/a.jpg">'
WALLET = '<meta name="shopify-digital-wallet" content="/1">'
THEME = WALLET + '<div class="shopify-section"></div>'
IDS = '<script type="application/json">{"id": "gid://shopify/Product/1"}</script>'
BUY_BUTTON = '<script src="https://sdks.shopifycdn.com/buy-button/latest/a.js"></script>'
WORDPRESS = '<link rel="stylesheet" href="/wp-content/themes/a.css">'
ARTICLE = "<p>" + "Ferns like shade. " * 120 + "</p>"


def page(body="", status=200, headers=(), title="Fernly"):
    return status, headers, f"<html><head><title>{title}</title></head><body>{body}</body></html>"


def products(image="https://cdn.shopify.com/s/files/1/a.jpg", headers=(), **changes):
    product = {
        "id": 1,
        "handle": "fern",
        "variants": [{"price": "9.00"}],
        "images": [{"src": image}],
        **changes,
    }
    return 200, headers, json.dumps({"products": [product]})


def hang_up(write):
    pass


def stall(write):
    time.sleep(2)


def says(finding, verdict, words):
    return finding.verdict == verdict and words in " ".join(finding.evidence)
