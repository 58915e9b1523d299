"""Synthetic pages and replies, for an invented product: Fernly, at fernly.example."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest

HOME = "fernly.example/"
MCP = "registry.modelcontextprotocol.io/v0.1/servers"
GITHUB = "api.github.com/users/fernly/repos"
CONTEXT7 = "context7.com/api/v2/libs/search"
WORDPRESS = "api.wordpress.org/plugins/info/1.2/"
APP = "apps.shopify.com/fernly"

DOWN = (503, {}, "Unavailable")
WALL = (200, {}, "<html><title>Just a moment...</title><script>window._cf_chl_opt={}</script>")


def words(number, stem="word"):
    return "<p>" + " ".join(f"{stem}{each}" for each in range(number)) + "</p>"


def html(body="", head="<title>Fernly</title>"):
    return 200, {"Content-Type": "text/html"}, f"<!doctype html><html><head>{head}</head><body>{body}"


def home(body="", head=""):
    return html(words(120) + body, f"<title>Fernly</title>{head}")


def link(url, text="More"):
    return f'<a href="{url}">{text}</a>'


def text(body):
    return 200, {"Content-Type": "text/plain"}, body


def data(content, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(content)


def json_ld(content):
    return f'<script type="application/ld+json">{content if isinstance(content, str) else json.dumps(content)}</script>'


def days_ago(days):
    return f"{datetime.now(UTC) - timedelta(days):%Y-%m-%dT%H:%M:%S}.000Z"


def late(seconds, reply):
    def respond(write):
        time.sleep(seconds)
        write(f"HTTP/1.0 {reply[0]} OK\r\n\r\n{reply[2]}".encode())

    return respond


def endless(start, piece, pause=0):
    def respond(write):
        write(f"HTTP/1.0 200 OK\r\n\r\n{start}".encode())
        while True:
            write(piece.encode())
            time.sleep(pause)

    return respond


def hang_up(write):
    pass


DRIP = endless("<html>", " ", pause=0.02)


def cases(*rows):
    return pytest.mark.parametrize(("pages", "result", "evidence"), rows)
