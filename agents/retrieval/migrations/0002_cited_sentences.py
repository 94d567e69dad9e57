from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0001_initial")]

    operations = [migrations.AddField("passage", "cited", models.JSONField(default=list, db_default=[]))]
