from django.db import migrations, models

import agents.models
import tenants.isolation


class Migration(migrations.Migration):
    dependencies = [("agents", "0005_new_blueprints"), ("knowledge", "0005_restricted_folders")]

    operations = [
        migrations.CreateModel(
            name="Citation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        "knowledge.document", agents.models.with_the_prose, null=True, related_name="+"
                    ),
                ),
                ("message", models.ForeignKey("agents.message", models.CASCADE, related_name="citations")),
                (
                    "tenant",
                    models.ForeignKey(
                        "tenants.tenant",
                        models.CASCADE,
                        default=tenants.isolation.current_tenant_id,
                        related_name="+",
                    ),
                ),
            ],
            options={"abstract": False},
        ),
    ]
