from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0005_restricted_folders")]

    operations = [
migrations.AddField("collectionusergrant", "ends_at", models.DateTimeField(null=True)),
migrations.AddField("documentusergrant", "ends_at", models.DateTimeField(null=True)),
migrations.AddField("folderusergrant", "ends_at", models.DateTimeField(null=True)),
    ]
