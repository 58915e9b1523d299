from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0006_searches_of_old_answers"),
    ]

    operations = [
        migrations.AddField(
            model_name="alert",
            name="posted_at",
            field=models.DateTimeField(null=True),
        ),
    ]
