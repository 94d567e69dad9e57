"""Renames the model only: its table stays as it is."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("standing", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Harvest", "standing_harvest"),
                migrations.RenameModel("Harvest", "ContentResult"),
                migrations.AlterField(
                    "ContentResult",
                    "definition",
                    models.ForeignKey(
                        "standing.definition", models.CASCADE, related_name="results", db_index=False
                    ),
                ),
            ]
        )
    ]
