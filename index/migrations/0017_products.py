import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("index", "0016_search_words"),
    ]

    operations = [
        # In two steps, so that earlier answers get null and their bundles stay as they are.
        migrations.AddField(model_name="answer", name="cards", field=models.JSONField(null=True)),
        migrations.AlterField(
            model_name="answer",
            name="cards",
            field=models.JSONField(default=list, null=True),
        ),
        migrations.CreateModel(
            name="Feed",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(blank=True, null=True)),
                ("domain", models.CharField(max_length=253, unique=True)),
                ("requested_at", models.DateTimeField()),
                ("failure", models.TextField(blank=True)),
                ("read_at", models.DateTimeField(null=True)),
                ("host", models.CharField(blank=True, max_length=253)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("complete", models.BooleanField(default=False)),
                ("products", models.JSONField(default=list)),
            ],
            options={
                "indexes": [models.Index(fields=["due_at"], name="feed_due")],
            },
        ),
        migrations.CreateModel(
            name="OwnCitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "answer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="index.answer"
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="own_citations",
                        to="index.rosterentry",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CitedPage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(blank=True, null=True)),
                ("key", models.CharField(max_length=64)),
                ("url", models.TextField()),
                ("requested_at", models.DateTimeField()),
                ("read_at", models.DateTimeField(null=True)),
                ("failure", models.TextField(blank=True)),
                ("is_store", models.BooleanField(default=False)),
                ("looked_for", models.JSONField(default=list)),
                ("named", models.JSONField(default=list)),
                (
                    "industry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="index.industry"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["due_at"], name="cited_page_due")],
                "constraints": [
                    models.UniqueConstraint(fields=("industry", "key"), name="page_once_per_industry")
                ],
            },
        ),
        migrations.CreateModel(
            name="Extraction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(blank=True, null=True)),
                ("done_at", models.DateTimeField(null=True)),
                (
                    "window",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="extraction",
                        to="index.window",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["due_at"], name="extraction_due")],
            },
        ),
        migrations.CreateModel(
            name="NamedProduct",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveIntegerField()),
                ("source", models.CharField(choices=[("card", "Card"), ("text", "Text")], max_length=4)),
                ("title", models.TextField()),
                ("price", models.FloatField(null=True)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("seller", models.TextField(blank=True)),
                ("own_store", models.BooleanField(null=True)),
                ("feed_read_at", models.DateTimeField(null=True)),
                ("product", models.TextField(blank=True)),
                ("store_url", models.TextField(blank=True)),
                ("store_price", models.FloatField(null=True)),
                ("store_currency", models.CharField(blank=True, max_length=3)),
                (
                    "problem",
                    models.CharField(
                        blank=True,
                        choices=[("price", "Price differs"), ("sold_out", "Sold out")],
                        max_length=8,
                    ),
                ),
                (
                    "answer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="products",
                        to="index.answer",
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="products",
                        to="index.rosterentry",
                    ),
                ),
                (
                    "window",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="products",
                        to="index.window",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("problem", ""),
                            models.Q(
                                models.Q(("product", ""), _negated=True), ("feed_read_at__isnull", False)
                            ),
                            _connector="OR",
                        ),
                        name="problem_has_product_and_feed",
                    )
                ],
            },
        ),
    ]
