from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("index", "0025_earlier_readings"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="brand",
            index=models.Index(
                condition=models.Q(("owner", None)),
                fields=["folded_name", "domain", "owner"],
                name="brand_searched",
            ),
        ),
    ]
