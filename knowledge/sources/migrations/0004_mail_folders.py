import django.db.models.deletion
import tenants.isolation
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('knowledge', '0007_failed_replacements'),
        ('sources', '0003_confirmed_permissions'),
        ('tenants', '0003_accounts'),
    ]

    operations = [
        migrations.AddField(
            model_name='source',
            name='mail_folder',
            field=models.TextField(blank=True, db_default=''),
        ),
        migrations.AddField(
            model_name='source',
            name='mail_since',
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name='source',
            name='mail_user',
            field=models.TextField(blank=True, db_default=''),
        ),
        migrations.AlterField(
            model_name='source',
            name='kind',
            field=models.CharField(choices=[('folder', 'Server folder'), ('sharepoint', 'SharePoint library'), ('imap', 'Mail folder')], max_length=20),
        ),
        migrations.CreateModel(
            name='MailServer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('address', models.TextField(verbose_name='IMAP server')),
                ('starttls', models.BooleanField(default=False, verbose_name='Uses STARTTLS')),
                ('authority', models.TextField(blank=True)),
                ('tenant', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.tenant', verbose_name='Tenant')),
            ],
            options={
                'verbose_name': 'Mail server',
                'verbose_name_plural': 'Mail servers',
                'constraints': [models.UniqueConstraint(fields=('tenant', 'address'), name='one_mail_server_per_address')],
            },
        ),
        migrations.CreateModel(
            name='TakenMail',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64)),
                ('collection', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='knowledge.collection')),
                ('tenant', models.ForeignKey(default=tenants.isolation.current_tenant_id, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.tenant')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('collection', 'digest'), name='each_mail_once')],
            },
        ),
    ]
