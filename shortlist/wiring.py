"""Connects the apps to each other, so that a lower one never has to import a higher one.

The names in quotes are stored in rows or sent to workers, and must not change.
"""

from audits import drivers, holds
from audits import purging as audit_purging
from audits.closing import Closings
from audits.coding.driver import CodingAgents
from audits.coding.loop import ToolUse
from audits.conversations import Conversations
from audits.lifecycle import AuditCalls
from index import hooks
from index.findings import storing as findings
from index.jobs import running, work
from index.opendata.tables import TABLES
from index.products import extracting
from scans import alerts, follow_ups, heartbeats
from scans.calls import batches, erasing, pauses
from scans.calls.sending import Calls
from scans.discovery import name_extraction, review
from scans.discovery.drafting import Drafting
from scans.discovery.store_search import StoreSearches
from scans.models import Heartbeat
from scans.on_demand import ScanRequests
from scans.retired_models import ModelChecks
from scans.settling import Scan
from shortlist.backups import automatic, recovery
from shortlist.checkup import calls as checkup
from shortlist.site.reports import mail as report_mail
from stability import deviations, labeling, public_labels, reports, samples, waves
from stability.retesting import Retest
from tracking.reputation import asking as reputation
from verification import cited_pages, feeds
from verification.stores import StoreChecks, standing_verdicts


def connect() -> None:
    for kind in (
        Calls,
        StoreChecks,
        feeds.FeedReads,
        cited_pages.PageReads,
        extracting.Extractions,
        reports.Reports,
        ScanRequests,
        StoreSearches,
        Closings,
        ToolUse,
        ModelChecks,
    ):
        work.KINDS[kind.kind] = kind
    running.Workers.any_alive = lambda: heartbeats.alive(Heartbeat.Role.WORKER).exists()

    follow_ups.AVAILABLE.update(discovery=name_extraction.Discovery(), labels=labeling.Labeling())
    batches.PURPOSES.update(
        follow_ups.AVAILABLE,
        scan=Scan(),
        reputation=reputation.Reputation(),
        retest=Retest(),
        draft=Drafting(),
        audit=AuditCalls(),
        probe=pauses.Probe(),
        doctor=checkup.LiveCheck(),
    )
    drivers.DRIVERS.update(chat=Conversations(), coding=CodingAgents())
    TABLES[public_labels.TABLE.name] = public_labels.TABLE

    hooks.standing_verdicts = standing_verdicts
    hooks.first_free_sequence = recovery.first_free_sequence
    hooks.catalog_changed.handlers = [review.settle_queues]
    hooks.alert_staff.handlers = [alerts.alert]
    hooks.write_to.handlers = [alerts.write_to]
    hooks.schedule_ticked.handlers = [
        waves.open_due,
        reports.request_missing,
        extracting.request_missing,
        holds.retry_due,
        findings.store_missing,
        report_mail.send_due,
    ]
    hooks.window_published.handlers = [
        deviations.window_published,
        reports.window_published,
        cited_pages.window_published,
        extracting.window_published,
        findings.store,
    ]
    hooks.all_published.handlers = [feeds.all_published]
    hooks.window_withdrawn.handlers = [
        reports.window_published,  # the report is made anew without it
        findings.recount_from,
    ]
    hooks.window_held.handlers = [deviations.window_held]
    hooks.window_abandoned.handlers = [deviations.window_abandoned]
    hooks.text_purged.handlers = [
        name_extraction.purge,
        labeling.purge,
        reputation.purge,
        samples.purge,
        audit_purging.purge,
        checkup.purge,
        erasing.purge,
        automatic.note_erasure,
    ]
