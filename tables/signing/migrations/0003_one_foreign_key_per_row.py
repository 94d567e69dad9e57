import django.db.models.deletion
import tenants.isolation
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('signing', '0002_remarks'),
        ('tenants', '0004_second_factor'),
    ]

    operations = [
        migrations.AlterField(
            model_name='signedrow',
            name='document',
            field=models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='signing.signedfile'),
        ),
        migrations.AlterField(
            model_name='signedrow',
            name='tenant',
            field=models.ForeignKey(db_constraint=False, db_index=False, default=tenants.isolation.current_tenant_id, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.tenant'),
        ),
    ]
