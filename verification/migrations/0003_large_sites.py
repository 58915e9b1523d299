from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("verification", "0002_guarded_verdicts"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="store",
            index=models.Index(
                condition=models.Q(("doubt__isnull", False)), fields=["domain"], name="store_doubted"
            ),
        ),
    ]
