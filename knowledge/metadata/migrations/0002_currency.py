from typing import Any

from django.db import migrations, models

from knowledge.metadata.comparable import comparable


def read_amounts_again(apps: Any, schema_editor: Any) -> None:
    """Numbers were stored without their currency, and some without their sign or scale."""
    for name, owner in (("FileValue", ["content_id"]), ("DocumentValue", ["document_id", "origin"])):
        rows = apps.get_model("metadata", name).objects.using(schema_editor.connection.alias)
        for row in rows.filter(given__isnull=False).values("key", "given", *owner).iterator():
            given = row.pop("given")
            for element in given if isinstance(given, list) else [given]:
                if isinstance(element, str) and (read := comparable(element)).number is not None:
                    rows.filter(**row, text=read.text).update(number=read.number, currency=read.currency)


class Migration(migrations.Migration):
    dependencies = [("metadata", "0001_initial")]

    operations = [
        *(
            migrations.AddField(name, "currency", models.CharField(db_default="", default="", max_length=3))
            for name in ("documentvalue", "filevalue")
        ),
        migrations.RunPython(read_amounts_again, migrations.RunPython.noop),
    ]
