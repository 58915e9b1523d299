"""The starter projects that agents are given. Their files name no product."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class Starter:
    slug: str
    name: str
    platforms: str  # a pattern for the platforms that it represents

    @cached_property
    def files(self) -> dict[str, str]:
        folder = Path(__file__).parent / "starters" / self.slug
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in paths}


STARTERS = {
    starter.slug: starter
    for starter in (
        Starter("html", "Static HTML", r"html5?|static|javascript"),
        Starter("react", "React with Vite", r"react|reactjs|vite|javascript|npm"),
        Starter("nextjs", "Next.js", r"next|nextjs|react|reactjs|javascript|npm|node|nodejs"),
        Starter("wordpress", "WordPress theme", r"wordpress|woocommerce|wp|php"),
        Starter("shopify", "Shopify theme", r"shopify|liquid"),
    )
}
ANYWHERE = r"any|all|web|websites?"


def starters_for(platforms: Iterable[str]) -> list[Starter]:
    """Return the starters that suit these platforms. With no platforms, return them all."""
    named = " ".join(platforms).lower()
    return [
        starter
        for starter in STARTERS.values()
        if not named or re.search(rf"\b({starter.platforms}|{ANYWHERE})\b", named)
    ]
