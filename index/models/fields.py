"""A JSON column for large values that are rarely read, and never queried."""

import json
import zlib
from base64 import b64decode, b64encode
from typing import Any

from django.db import models

PACKED = "$zlib"


class PackedJSONField(models.JSONField):
    """Stores an object as {"$zlib": "…"}, compressed and in Base64. It also reads plain JSON, as older rows hold."""

    def get_prep_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return super().get_prep_value(value)
        return {PACKED: b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode())).decode()}

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        stored = super().from_db_value(value, expression, connection)
        if isinstance(stored, dict) and list(stored) == [PACKED]:
            return json.loads(zlib.decompress(b64decode(stored[PACKED])))
        return stored
