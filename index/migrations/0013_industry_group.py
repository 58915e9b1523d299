from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("index", "0012_withhold_imported_gemini"),
    ]

    operations = [
        migrations.AddField(
            model_name="industry",
            name="group",
            field=models.CharField(
                blank=True,
                default="",
                help_text="Its heading on the home page, such as “Home”.",
                max_length=100,
            ),
        ),
    ]
