"""Extracts picks from the simulator's own conversations by matching their fixed wording."""

import re
from typing import Any

from simulator.conversations import KIND, PICK


def read_conversation(material: dict[str, Any]) -> dict[str, Any]:
    replies = [turn["text"] for turn in material["conversation"] if turn["role"] == "assistant"]
    names = list(dict.fromkeys(re.findall(r"\*\*(.+?)\*\*", "\n".join(replies))))
    picks = re.findall(rf"{PICK} \*\*(.+?)\*\*", replies[-1])
    rejected = re.findall(r"^- \*\*(.+?)\*\*: (.+)$", replies[-1], re.MULTILINE)
    return {
        "came_up": bool(names) or KIND in replies[0],
        "recommended": names,
        "pick": picks[-1] if picks else None,
        "rejected": [{"name": name, "reason": reason[0].upper() + reason[1:]} for name, reason in rejected],
    }
