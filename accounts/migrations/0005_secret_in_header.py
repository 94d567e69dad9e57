from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('accounts', '0004_connectors_and_second_factor'),
    ]

    operations = [
        migrations.AddField(
            model_name='signinprovider',
            name='secret_in_header',
            field=models.BooleanField(db_default=False, default=False, verbose_name='Send the secret in a header (client_secret_basic)'),
        ),
    ]
