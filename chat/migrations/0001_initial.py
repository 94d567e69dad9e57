import django.db.models.deletion
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    initial = True
    dependencies = [("agents", "0007_outdated_filters"), ("tenants", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name='Rating',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('thumb', models.CharField(choices=[('up', 'Up'), ('down', 'Down')], max_length=4)),
                ('comment', models.TextField(blank=True)),
                ('handed_in', models.BooleanField(default=False)),
                ('message', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='rating', to='agents.message')),
                ('tenant', models.ForeignKey(default=tenants.isolation.current_tenant_id, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.tenant')),
            ],
            options={'abstract': False},
        ),
    ]
