"""Products as rows, for the open data and the `products` command."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from index.models import Window
from index.products.recent import sightings


def product_rows(windows: Iterable[Window], *, own: Collection[int] = ()) -> Iterator[dict[str, object]]:
    """Yield a row for each product in a public answer, newest window first. With `own`, only that brand's."""
    positions: Counter[int] = Counter()
    for seen in sightings(windows):
        positions[seen.answer_id] += 1
        if own and seen.brand_id not in own:
            continue
        yield {
            "industry": seen.window.industry.slug,
            "window": seen.window.key,
            "date": seen.window.date.isoformat(),
            "question_id": seen.lasting_id,
            "assistant": seen.assistant,
            "position": positions[seen.answer_id],
            "source": seen.source,
            "title": seen.title,
            "slug": seen.slug_then,
            "product": seen.product or None,
            "price": seen.price,
            "currency": seen.currency or None,
            "seller": seen.seller or None,
            "own_store": seen.own_store,
            "store_price": seen.store_price,
            "store_currency": seen.store_currency or None,
            "store_url": seen.store_url or None,
            "store_date": seen.feed_read_on and seen.feed_read_on.isoformat(),
            "problem": seen.problem or None,
            "simulated": seen.window.simulated,
        }
