from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("agents", "0006_citations")]

    operations = [
        migrations.AddField(
            "profile", "filter_outdated", models.BooleanField(default=False, db_default=False)
        )
    ]
