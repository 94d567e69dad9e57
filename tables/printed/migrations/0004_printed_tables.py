"""Only the printed tables are left here."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("standing", "0003_standing_tables")]

    operations = [
        migrations.RemoveConstraint("Definition", "one_definition_per_name"),
        migrations.AlterModelOptions("Definition", {}),
        migrations.RemoveField("Definition", "name"),
        migrations.RemoveField("Definition", "plan_data"),
        migrations.AlterField(
            "Definition",
            "collection",
            models.OneToOneField("knowledge.collection", models.CASCADE, related_name="+"),
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Definition", "standing_definition"),
                migrations.RenameModel("Definition", "PrintedTables"),
                migrations.RenameModel("ContentResult", "PrintedCopy"),
            ]
        ),
    ]
