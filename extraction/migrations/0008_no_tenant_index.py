import django.db.models.deletion
import tenants.isolation
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('extraction', '0007_packed_records'),
        ('tenants', '0004_second_factor'),
    ]

    operations = [
        migrations.AlterField(
            model_name='entry',
            name='tenant',
            field=models.ForeignKey(db_index=False, default=tenants.isolation.current_tenant_id, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.tenant'),
        ),
        migrations.AlterField(
            model_name='row',
            name='tenant',
            field=models.ForeignKey(db_index=False, default=tenants.isolation.current_tenant_id, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.tenant'),
        ),
    ]
