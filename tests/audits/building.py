"""Audits for tests. Every product is invented, and every transcript synthetic."""

import time
from decimal import Decimal

from audits import products
from audits.closing import Closings
from audits.coding.agents import KINDS
from audits.coding.models import CodingRun
from audits.coding.outcomes import finish_run
from audits.coding.projects import STARTERS
from audits.models import Audit, BuyerRequest, Closing, RequestSet, Run
from audits.product_file import read_product
from index.jobs.work import drain
from index.models import Assistant
from scans.calls.sending import Calls
from scans.models import Batch
from shortlist.demo.audit import PRODUCT_FILE

PARLO, RIVAL = "Parlo Chat", "Chatterwick"


def parlo():
    return products.save_product(described=read_product(PRODUCT_FILE))


def work_through(audit):
    """Do all that is due, in this thread, and return the audit as it then stands."""
    works, deadline = [Calls(), Closings()], time.monotonic() + 120
    while time.monotonic() < deadline:
        lanes = [(work, lane) for work in works for lane, room in work.wanted().items() if room > 0]
        for work, lane in lanes:
            drain(work, lane, stop=lambda: False)
        if not lanes and not Batch.objects.filter(settled=False, stopped_by="").exists():
            return Audit.objects.get(pk=audit.pk)
    raise AssertionError("the audit did not come to rest")


def made_audit(product=None, *, previous=None, sites=(), **fields):
    """A finished audit without runs. It shares the requests of `previous`."""
    product = product or parlo()
    requests = RequestSet.objects.create(product=product, category=product.category, writer="writer-1")
    audit = Audit.objects.create(
        product=product,
        snapshot=products.subject_of(product).as_data(),
        agents=[],
        batch=Batch.objects.create(purpose="audit", cap=Decimal(1), settled=True),
        request_set=previous.request_set if previous else requests,
        previous=previous,
        **{"status": "finished"} | fields,
    )
    Closing.objects.create(audit=audit, state="done", sites=list(sites))
    return audit


def add_run(audit, request, picked="", *, mode="one_tool", agent="chatgpt", text="Take this.", **fields):
    """`request` is a number. An agent that ends in -no-search has no web."""
    asked, _ = BuyerRequest.objects.get_or_create(
        request_set=audit.request_set, mode=mode, text=f"Which suits {mode} need {request}?"
    )
    assistant = Assistant.objects.get(slug=agent.removesuffix("-no-search"))
    source = {
        "url": f"https://{agent}-source.example/",
        "title": f"{agent} source",
        "domain": "source.example",
    }
    reply = {"role": "assistant", "text": text, "searched": True, "queries": [f"{agent} query"]}
    defaults = {
        "status": "finished",
        "model": "model-1",
        "reader": "reader-1",
        "considered": [picked] if picked else [],
        "transcript": [{"role": "user", "text": asked.text}, reply | {"sources": [source]}],
    }
    return Run.objects.create(
        audit=audit,
        request=asked,
        mode=mode,
        agent=agent,
        agent_name=agent.capitalize(),
        assistant=assistant,
        web=agent == assistant.slug,
        picked=picked,
        **defaults | fields,
    )


def add_coding_run(audit, request, code, agent="coding-gpt-search", starter="html", **fields):
    """A run that wrote `code` to a new page, after a tool call that failed."""
    run = add_run(audit, request, mode="coding", text="", reader="", **fields)
    kind = next(kind for kind in KINDS if kind.slug == agent)
    run.agent, run.agent_name, run.web = kind.slug, kind.name, kind.pages
    run.transcript[-1]["tools"] = [
        {"name": "write_file", "subject": "../chat.html", "error": "Error: that is outside the project."},
        {"name": "write_file", "subject": "chat.html", "error": ""},
    ]
    run.transcript.append({"role": "assistant", "text": "It is in place."})
    run.save()
    written = {"chat.html": code, "main.js": "start();"}
    coding = CodingRun.objects.create(
        run=run, starter=starter, starter_files=STARTERS[starter].files, written=written, search=kind.search
    )
    if run.status == "finished":
        finish_run(coding=coding)


def site(name, **results):
    checks = [
        {
            "id": key,
            "result": result,
            "evidence": f"{name}: {key} seen.",
            "fix": f"Fix {key}." * (result != "pass"),
        }
        for key, result in results.items()
    ]
    return {"name": name, "domain": f"{name.lower().replace(' ', '')}.example", "checks": checks}


def full_audit(text="Take **Chatterwick**.", reason="It hides its prices.", rival=RIVAL):
    """One with something in every part of its report."""
    earlier = made_audit()
    sites = [
        site(PARLO, llms_txt="fail", pricing="weak", ai_crawlers="fail", sitemap="pass", github="skipped"),
        site(rival, llms_txt="fail", pricing="pass", ai_crawlers="pass", sitemap="pass", github="pass"),
    ]
    audit = made_audit(earlier.product, previous=earlier, sites=sites)
    lost = {"considered": [rival, PARLO], "rejected": [{"name": PARLO, "reason": reason}]}
    for request in range(5):
        add_run(earlier, request, rival)
        add_run(audit, request, rival, text=text, **lost)
        add_run(audit, request, PARLO, agent="chatgpt-no-search")
    secret = {"considered": [rival, PARLO], "rejected": [{"name": PARLO, "reason": "A secret reason."}]}
    add_run(audit, 0, rival, agent="gemini", text="A secret reply.", **secret)
    add_run(
        audit, 1, agent="claude", status="failed", error="The assistant refused.", detail="org-123 is over"
    )
    add_run(audit, 0, mode="planning", came_up=True)
    add_run(audit, 0, PARLO, mode="head_to_head", rival=rival)
    add_run(audit, 0, rival, mode="head_to_head", rival=rival, swapped=True)
    return audit
