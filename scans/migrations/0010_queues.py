import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0009_vendor_time"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="economy",
            field=models.BooleanField(default=False, editable=False, verbose_name="uses the cheaper queues"),
        ),
        migrations.AddField(
            model_name="call",
            name="economy",
            field=models.BooleanField(default=False, verbose_name="uses the cheaper queue"),
        ),
        migrations.AlterField(
            model_name="call",
            name="state",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("running", "Running"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("queued", "Queued"),
                ],
                default="waiting",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="ClosedQueue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("provider", models.CharField(max_length=40)),
                ("model", models.CharField(max_length=200)),
                ("search", models.BooleanField()),
                ("reason", models.TextField()),
                ("until", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("provider", "model", "search"), name="queue_closed_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Submission",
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
                ("tag", models.CharField(max_length=32)),
                ("ticket", models.TextField(blank=True)),
                ("cost", models.DecimalField(decimal_places=6, max_digits=14, null=True)),
                ("late_at", models.DateTimeField()),
                (
                    "attempt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submission",
                        to="scans.attempt",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["due_at"], name="submission_due")],
            },
        ),
    ]
