from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("sources", "0001_initial")]

    operations = [
        migrations.AlterField(
            model_name="root",
            name="admins_only",
            field=models.BooleanField(default=True, verbose_name="Only for tenant admins"),
        ),
    ]
