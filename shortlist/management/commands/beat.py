import signal
from typing import Any

from shortlist import services
from shortlist.management.base import ShortlistCommand


class Command(ShortlistCommand):
    help = "Keep the schedule for the workers, as Celery's beat. A second one does no harm."

    def handle(self, *args: Any, **options: Any) -> None:
        signal.signal(
            signal.SIGTERM, signal.default_int_handler
        )  # a container's first process has no default
        services.beat()
