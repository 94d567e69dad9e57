from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0004_order_open_jobs")]

    operations = [migrations.AddField("job", "slot_ticket", models.BigIntegerField(null=True))]
