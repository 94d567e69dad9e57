"""Renames the model only: its table stays as it is."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("review", "0004_record_bases")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Entry", "review_entry"),
                migrations.RenameModel("Entry", "RecordEntry"),
            ]
        )
    ]
