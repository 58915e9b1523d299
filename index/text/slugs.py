import hashlib
import re

from django.utils.text import slugify

from index.method.names import fold

_SPELLED_OUT = str.maketrans(
    {"&": " and ", "+": " plus ", "/": " ", "_": " ", "ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d"}
)


def slug_of(name: str) -> str:
    """Return a slug for a name. Non-Latin names get a hash suffix, so their slugs are distinct and stable."""
    slug = slugify(name.casefold().translate(_SPELLED_OUT).replace("™", "").replace("℠", ""))[:100].strip("-")
    if re.search(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]", fold(name)) or not slug:
        slug = f"{slug}-{hashlib.sha256((fold(name) or name).encode()).hexdigest()[:8]}".lstrip("-")
    return slug


def title_of(text: str) -> str:
    """Turn a slug into a display name, such as "pet-food" into "Pet food". Other text is unchanged."""
    return re.sub(r"[-_]", " ", text).capitalize() if re.fullmatch(r"[a-z0-9_ -]+", text) else text
