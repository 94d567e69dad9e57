from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('tenants', '0003_accounts'),
    ]

    operations = [
        migrations.AddField(
            model_name='tenant',
            name='demands_second_factor',
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
