import hashlib
import re

from django.utils.text import slugify

from index.method.names import fold

_SPELLED_OUT = str.maketrans(
    {"&": " and ", "+": " plus ", "/": " ", "_": " ", "ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d"}
)


def slug_of(name: str) -> str:
    """A name with no Latin letter still gets a slug, and always the same one."""
    slug = slugify(name.casefold().translate(_SPELLED_OUT).replace("™", "").replace("℠", ""))[:100].strip("-")
    if re.search(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]", fold(name)) or not slug:
        slug = f"{slug}-{hashlib.sha256((fold(name) or name).encode()).hexdigest()[:8]}".lstrip("-")
    return slug


def title_of(text: str) -> str:
    """A name to show for what may be a slug: "pet-food" gives "Pet food"."""
    return re.sub(r"[-_]", " ", text).capitalize() if re.fullmatch(r"[a-z0-9_ -]+", text) else text
