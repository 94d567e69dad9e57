import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("extraction", "0005_rows_by_number")]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="unjudged",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(), db_default=[], default=list
            ),
        ),
    ]
