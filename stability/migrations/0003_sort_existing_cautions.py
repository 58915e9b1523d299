from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from stability.cautions import kind_of


def sort_cautions(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    labels = apps.get_model("stability", "Label").objects.using(schema_editor.connection.alias)
    cautioned = list(labels.exclude(caution="").only("caution"))
    for label in cautioned:
        label.caution_kind = kind_of(label.caution)
    labels.bulk_update(cautioned, ["caution_kind"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("stability", "0002_caution_kind_and_report_format")]

    operations = [migrations.RunPython(sort_cautions, migrations.RunPython.noop)]
