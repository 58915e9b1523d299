from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("index", "0002_assistants")]
    operations = [
        migrations.CreateModel(
            name="Generation", fields=[("token", models.BigIntegerField(primary_key=True, serialize=False))]
        )
    ]
