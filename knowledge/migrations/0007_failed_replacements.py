from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0006_expiring_grants")]

    operations = [
        migrations.AddField(
            model_name="document",
            name="replacement_failure",
            field=models.CharField(blank=True, db_default="", max_length=30),
        ),
        migrations.AddField(
            model_name="document",
            name="replacement_failure_detail",
            field=models.TextField(blank=True, db_default=""),
        ),
    ]
