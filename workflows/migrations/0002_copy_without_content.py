from django.db import migrations, models

import workflows.models


class Migration(migrations.Migration):
    dependencies = [("workflows", "0001_initial")]

    operations = [
        migrations.AlterField(
            "copy",
            "content",
            models.ForeignKey(
                "knowledge.content", workflows.models.with_the_output, null=True, related_name="+"
            ),
        ),
    ]
