from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("extraction", "0006_unjudged")]

    operations = [migrations.AddField("keptreading", "packed_records", models.BinaryField(null=True))]
