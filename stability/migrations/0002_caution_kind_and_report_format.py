from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("stability", "0001_initial")]

    operations = [
        migrations.AddField(model_name="label", name="capped", field=models.BooleanField(null=True)),
        migrations.AddField(
            model_name="label", name="caution_kind", field=models.CharField(blank=True, max_length=30)
        ),
        migrations.AddField(model_name="report", name="format", field=models.PositiveIntegerField(default=1)),
    ]
