"""Puts the JSON in a request into one fixed key order.

A request is stored before it is sent, and PostgreSQL reorders the keys of stored JSON. Order matters,
because a model writes fields in the order of the schema. Lists keep their order in every database, so a
schema's `required` list restores the order of its properties.
"""

from dataclasses import replace
from typing import Any

from .base import Request


def with_fixed_key_order(request: Request) -> Request:
    return replace(
        request,
        schema=_ordered(request.schema),
        turns=tuple(replace(turn, output=tuple(_ordered(turn.output))) for turn in request.turns),
        tools=tuple(replace(tool, parameters=_ordered(tool.parameters)) for tool in request.tools),
        steps=tuple(replace(step, output=tuple(_ordered(step.output))) for step in request.steps),
    )


def _ordered(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_ordered(item) for item in value]
    if not isinstance(value, dict):
        return value
    result = {key: _ordered(value[key]) for key in sorted(value)}
    properties, required = result.get("properties"), result.get("required")
    if isinstance(properties, dict) and isinstance(required, list):
        first = {name: properties[name] for name in required if isinstance(name, str) and name in properties}
        result["properties"] = first | properties
    return result
