import django.db.models.deletion
import tenants.isolation
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('accounts', '0003_key_leases'),
        ('tenants', '0004_second_factor'),
    ]

    operations = [
        migrations.AddField(
            model_name='apikey',
            name='client',
            field=models.CharField(blank=True, db_default='', max_length=64),
        ),
        migrations.AddField(
            model_name='apikey',
            name='destination',
            field=models.CharField(blank=True, db_default='', max_length=300),
        ),
        migrations.AddField(
            model_name='identity',
            name='showed_second_factor',
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name='signinprovider',
            name='checks_second_factor',
            field=models.BooleanField(db_default=False, default=False, verbose_name='The provider always asks for a second factor'),
        ),
        migrations.CreateModel(
            name='ConnectorToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('expires_at', models.DateTimeField(null=True)),
                ('kind', models.CharField(choices=[('code', 'Code'), ('access', 'Access'), ('refresh', 'Refresh')], max_length=10)),
                ('spent_at', models.DateTimeField(null=True)),
                ('redirect_uri', models.TextField(blank=True)),
                ('challenge', models.CharField(blank=True, max_length=43)),
                ('key', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='accounts.apikey')),
                ('tenant', models.ForeignKey(default=tenants.isolation.current_tenant_id, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.tenant')),
            ],
            options={
                'abstract': False,
            },
        ),
    ]
