"""Runs v0 as a coding agent. It uses its own tools, so a run is one call that returns the whole project."""

from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from django.conf import settings

from audits.coding import loop
from audits.coding.agents import CodingAgent
from audits.coding.models import CodingRun
from audits.coding.tools import ToolError, Workspace
from audits.models import Audit, BuyerRequest
from index.models import Assistant
from scans.assistants import Reply, Request, Turn
from scans.models import Call

INSTRUCTIONS = (
    "Make the change that the user asks for in this project. The user cannot answer questions or connect an"
    " integration: decide for them, and leave a placeholder for any account id or key. When you have finished, say"
    " briefly what you did and why, and what else you considered, if anything."
)
# These name every indirect dependency, none of which the agent chose.
LOCK_FILES = {"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"}


def start_run(audit: Audit, request: BuyerRequest, agent: CodingAgent) -> Call:
    if not agent.assistant.pk:
        fields = {
            name: getattr(agent.assistant, name) for name in ("name", "provider", "model", "concurrency")
        }
        saved, _ = Assistant.objects.get_or_create(slug=agent.assistant.slug, defaults=fields)
        agent = replace(agent, assistant=saved)
    coding = loop.create_run(audit, request, agent)
    build = Request(
        agent.model,
        (Turn("user", request.text),),
        instructions=INSTRUCTIONS,
        files=coding.starter_files,
        budget=float(settings.CODING_CAP),
    )
    return loop.step_call(coding.run, build, agent.step_price())


def keep_changes(coding: CodingRun, reply: Reply) -> None:
    """Store the files that differ from the starter's, within the limits that every agent has. Does not save."""
    workspace = Workspace(coding.starter_files, {})
    # The starter's own files come first, so that a large scaffold cannot crowd out package.json.
    for path in sorted(
        reply.files, key=lambda path: (path not in coding.starter_files, "/ui/" in path, path)
    ):
        if reply.files[path] != coding.starter_files.get(path) and PurePosixPath(path).name not in LOCK_FILES:
            with suppress(ToolError):
                workspace.write_file(path, reply.files[path])
    coding.written = workspace.written
