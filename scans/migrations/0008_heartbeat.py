from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("scans", "0007_alert_webhook")]

    # Only the Python name changes. The table keeps its name, and no row is touched.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Pulse", "scans_pulse"),
                migrations.RenameModel("Pulse", "Heartbeat"),
            ]
        )
    ]
