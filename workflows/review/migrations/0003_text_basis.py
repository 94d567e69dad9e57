"""Links documents to single texts. The next migration fills the links in from the texts themselves."""

from django.db import migrations, models

import tenants.isolation
import workflows.review.models


class Migration(migrations.Migration):
    dependencies = [("review", "0002_cancelled_revision")]

    operations = [
        migrations.CreateModel(
            name="TextBasis",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "content",
                    models.ForeignKey(
                        "knowledge.content",
                        workflows.review.models.with_the_texts,
                        null=True,
                        related_name="+",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        "knowledge.document", workflows.review.models.with_the_texts, related_name="+"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        "tenants.tenant",
                        models.CASCADE,
                        default=tenants.isolation.current_tenant_id,
                        related_name="+",
                    ),
                ),
                ("text", models.ForeignKey("review.text", models.CASCADE, related_name="+")),
            ],
            options={"abstract": False},
        ),
        migrations.DeleteModel("Quoted"),
    ]
