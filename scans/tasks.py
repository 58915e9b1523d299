from celery import shared_task

from scans import schedule


@shared_task(name="scans.tick")  # type: ignore[untyped-decorator]
def tick() -> None:
    schedule.tick()
