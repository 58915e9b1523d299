import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("index", "0009_sources"),
    ]

    operations = [
        migrations.AddField(
            model_name="question",
            name="first_spelling",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="index.question",
            ),
        ),
    ]
