"""Takes a public industry off the site, and brings it back. What it published stays."""

from dataclasses import dataclass

from django.utils import timezone

from index.catalog.changes import Outcome
from index.errors import UserError
from index.models import Industry, Window


def require_active(industry: Industry) -> None:
    if industry.retired_on:
        raise UserError(f"{industry} is retired. To use it again, bring it back in the admin.")


def require_retirable(industry: Industry) -> None:
    if industry.private:
        raise UserError(f"{industry} is private, so it is not on the site. You can pause it or delete it.")
    if industry.retired_on:
        raise UserError(f"{industry} is already retired.")
    if unfinished := industry.windows.exclude(kind=Window.Kind.STUDY).unfinished().first():
        raise UserError(f"{unfinished} is unfinished. Publish it or abandon it before retiring {industry}.")


def require_retired(industry: Industry) -> None:
    if not industry.retired_on:
        raise UserError(f"{industry} is not retired.")


@dataclass(frozen=True)
class Retire:
    industry: Industry

    def apply(self, outcome: Outcome) -> None:
        industry = Industry.objects.get(pk=self.industry.pk)
        require_retirable(industry)
        industry.retired_on, industry.scheduled = timezone.now().date(), False
        industry.save()
        outcome.industries.append(industry)
        outcome.messages.append(f"{industry} is retired. Its pages stay, with a notice.")


@dataclass(frozen=True)
class BringBack:
    """It stays off the schedule, so that nothing is spent unasked."""

    industry: Industry

    def apply(self, outcome: Outcome) -> None:
        industry = Industry.objects.get(pk=self.industry.pk)
        require_retired(industry)
        industry.past_retirements.append([str(industry.retired_on), str(timezone.now().date())])
        industry.retired_on = None
        industry.save()
        outcome.industries.append(industry)
        outcome.messages.append(f"{industry} is back on the site. It is not on the schedule.")
