from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("datasets", "0002_sheet_arrived_at")]

    # In two steps, since `auto_now_add` would fill the existing rows with the present time.
    operations = [
        migrations.AddField("transform", "created_at", models.DateTimeField(null=True)),
        migrations.AlterField("transform", "created_at", models.DateTimeField(null=True, auto_now_add=True)),
    ]
