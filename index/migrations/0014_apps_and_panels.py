from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("index", "0013_industry_group"),
    ]

    operations = [
        migrations.AddField(
            model_name="industry",
            name="panel",
            field=models.ManyToManyField(
                blank=True,
                help_text="The assistants that its scans ask. With none checked, they ask the enabled ones.",
                related_name="industries",
                to="index.assistant",
            ),
        ),
        migrations.AlterField(
            model_name="assistant",
            name="enabled",
            field=models.BooleanField(
                default=False, help_text="Ask it in the industries that have no panel of their own."
            ),
        ),
    ]
