from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.db.models import Q

import index.models.fields


def mark_notable(apps: Any, schema_editor: Any) -> None:
    real = ["up", "down"]
    moved = Q(change__in=real) | Q(trend__change__in=real) | Q(long_trend__change__in=real)
    placed = Q(rank__lte=3) | Q(rank__isnull=False, previous_rank=None)
    apps.get_model("index", "Result").objects.filter(moved | placed).update(notable=True)


class Migration(migrations.Migration):
    dependencies = [
        ("index", "0023_feed_owner"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="brand",
            name="brand_slug_once_per_owner",
        ),
        migrations.AddField(
            model_name="result",
            name="notable",
            field=models.BooleanField(null=True),
        ),
        # The column stays as it is. SQLite would copy the whole table to alter it.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    model_name="answer",
                    name="raw",
                    field=index.models.fields.PackedJSONField(null=True, verbose_name="raw reply"),
                )
            ]
        ),
        migrations.AlterField(
            model_name="brand",
            name="merged_into",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="absorbed",
                to="index.brand",
            ),
        ),
        migrations.AlterField(
            model_name="brand",
            name="owner",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="own_brands",
                to="index.industry",
            ),
        ),
        migrations.AddIndex(
            model_name="brand",
            index=models.Index(
                condition=models.Q(("merged_into__isnull", False)),
                fields=["merged_into"],
                name="brand_merged",
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("notable", True)), fields=["window", "order"], name="result_notable"
            ),
        ),
        migrations.AddIndex(
            model_name="window",
            index=models.Index(fields=["published_at"], name="window_published"),
        ),
        migrations.AddIndex(
            model_name="window",
            index=models.Index(
                condition=models.Q(("simulated", True)), fields=["industry"], name="window_simulated"
            ),
        ),
        migrations.AddConstraint(
            model_name="brand",
            constraint=models.UniqueConstraint(
                condition=models.Q(("owner__isnull", False)),
                fields=("owner", "slug"),
                name="brand_slug_once_per_owner",
            ),
        ),
        migrations.RunPython(mark_notable, migrations.RunPython.noop),
    ]
