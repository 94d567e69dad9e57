from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("datasets", "0001_initial")]

    operations = [migrations.AddField("sheet", "arrived_at", models.DateTimeField(null=True))]
