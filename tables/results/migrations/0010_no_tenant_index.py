import django.db.models.deletion
import tenants.isolation
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('results', '0009_one_foreign_key_per_row'),
        ('tenants', '0004_second_factor'),
    ]

    operations = [
        migrations.AlterField(
            model_name='currentdocument',
            name='tenant',
            field=models.ForeignKey(db_index=False, default=tenants.isolation.current_tenant_id, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.tenant'),
        ),
    ]
