"""The demo's audit. It is only started here: the schedule makes its calls once the site is on screen."""

from django.db import transaction

from audits import lifecycle, products
from audits.models import Audit
from audits.product_file import read_product
from simulator import world

PRODUCT_FILE = world.HERE / "product.toml"


def ensure_audit() -> None:
    described = read_product(PRODUCT_FILE)
    with transaction.atomic():  # two commands may get here at once
        if not Audit.objects.filter(product__slug=described.slug).exists():
            lifecycle.start_audit(product=products.save_product(described=described), example=True)
