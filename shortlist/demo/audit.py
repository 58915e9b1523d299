"""The demo's audits. They are only started here: the schedule makes their calls once the site is on screen."""

from django.db import transaction

from audits import lifecycle, products
from audits.models import Audit, Kind
from audits.product_file import read_product
from index.models import Brand
from simulator import world

PRODUCT_FILE = world.HERE / "product.toml"
STORE = "morrowbean"  # a brand in the middle of the coffee ranking


def ensure_audits() -> None:
    """Start an audit of a store and then one of software, unless they exist."""
    described = read_product(PRODUCT_FILE)
    with transaction.atomic():  # two commands may get here at once
        store = Brand.objects.filter(slug=STORE).first()
        if store and not Audit.objects.filter(product__kind=Kind.STORE).exists():
            lifecycle.start_audit(product=products.product_of(brand=store), example=True)
        if not Audit.objects.filter(product__slug=described.slug).exists():
            lifecycle.start_audit(product=products.save_product(described=described), example=True)
