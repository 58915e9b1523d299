"""The rules that keep a private industry's brands its own, and its client among them."""

from dataclasses import dataclass

from django.db.models import BigIntegerField, Exists, F, OuterRef, Q
from django.db.models.functions import Coalesce

from index.errors import UserError
from index.models import Brand, Industry, Listing

APART = "A private industry has brands of its own, which no other industry shares."


@dataclass(frozen=True)
class Owners:
    """Read this before an edit, and `check` it afterward."""

    private: dict[int, bool]  # by industry
    clients: dict[int, int]  # the industries that list their client, and its id

    @classmethod
    def read(cls) -> "Owners":
        listed = Exists(Listing.objects.filter(industry=OuterRef("pk"), brand=OuterRef("client")))
        rows = list(Industry.objects.values_list("pk", "private", "client", listed))
        return cls(
            {pk: private for pk, private, _, _ in rows},
            {pk: client for pk, _, client, is_listed in rows if is_listed},
        )

    def check(self) -> None:
        now = Owners.read()
        for pk in self.clients.keys() & now.private.keys():
            if self.clients[pk] != now.clients.get(pk):
                raise UserError(
                    f"That would leave {Industry.objects.get(pk=pk)} without its client. The client’s brand"
                    " cannot be removed, deleted or merged away, though others can be merged into it."
                )
        if any(not now.private[pk] for pk in now.clients):
            raise UserError("Only a private industry has a client.")
        if Industry.objects.filter(private=True, open=False).exists():
            raise UserError("A private industry ranks every brand, with no store check.")
        fitting = Q(brand__owner=None, industry__private=False) | Q(brand__owner=F("industry"))
        if listing := Listing.objects.exclude(fitting).first():
            raise UserError(f"{listing.brand} cannot be listed in {listing.industry}. {APART}")
        merged = Brand.all_objects.exclude(merged_into=None).alias(
            own=Coalesce("owner_id", 0, output_field=BigIntegerField()),
            survivors=Coalesce("merged_into__owner_id", 0, output_field=BigIntegerField()),
        )
        if brand := merged.exclude(own=F("survivors")).first():
            raise UserError(f"{brand} cannot be merged into {brand.merged_into}. {APART}")
