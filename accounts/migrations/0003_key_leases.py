import django.db.models.deletion
from django.db import migrations, models

# Those who already sign in through a provider have 30 days from the upgrade.
EXISTING_IDENTITIES = """
INSERT INTO accounts_keylease (tenant_id, member_id, ends_at, check_at, warned, language)
SELECT tenant_id, member_id, now() + interval '30 days', now(), false, 'en' FROM accounts_identity;
SET CONSTRAINTS ALL IMMEDIATE;
"""
CASCADE = django.db.models.deletion.CASCADE


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_invited_by")]

    operations = [
        migrations.AddField("identity", "encrypted_refresh_token", models.TextField(blank=True, db_default="")),
        migrations.CreateModel(
            name="KeyLease",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ends_at", models.DateTimeField()),
                ("check_at", models.DateTimeField(db_index=True, null=True)),
                ("warned", models.BooleanField(default=False)),
                ("language", models.CharField(max_length=10)),
                ("member", models.OneToOneField("tenants.member", CASCADE, related_name="+")),
                ("tenant", models.ForeignKey("tenants.tenant", CASCADE, related_name="+")),
            ],
        ),
        migrations.RunSQL([EXISTING_IDENTITIES], migrations.RunSQL.noop),
    ]
