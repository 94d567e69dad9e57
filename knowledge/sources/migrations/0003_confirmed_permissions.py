from django.db import migrations, models

# A library that is followed already is confirmed at once. It closes as if its last sync had set the time.
EXISTING_LIBRARIES = """
UPDATE sources_source
SET closes_at = coalesce(succeeded_at, now()) + interval '1 day'
    + least(nullif(interval_minutes, 0), 1440) * interval '1 minute'
WHERE kind = 'sharepoint';
INSERT INTO sources_nextsync (tenant_id, source_id, permissions_at)
SELECT tenant_id, id, now() FROM sources_source WHERE kind = 'sharepoint'
ON CONFLICT (source_id) DO UPDATE SET permissions_at = now();
SET CONSTRAINTS ALL IMMEDIATE;
"""


class Migration(migrations.Migration):
    dependencies = [("sources", "0002_roots_for_admins")]

    operations = [
migrations.AddField("audience", "ends", models.JSONField(default=dict, db_default={})),
migrations.AddField("copy", "in_doubt", models.BooleanField(default=False, db_default=False)),
migrations.AddField("item", "suspicion", models.JSONField(default=dict, db_default={})),
migrations.AddField("source", "closes_at", models.DateTimeField(null=True)),
migrations.AddField("source", "lost_restrictions", models.JSONField(default=list, db_default=[])),
migrations.AddField("source", "only_permissions", models.BooleanField(default=False, db_default=False)),
migrations.AddField("nextsync", "permissions_at", models.DateTimeField(null=True, db_index=True)),
migrations.AlterField("nextsync", "at", models.DateTimeField(null=True, db_index=True)),
migrations.RunSQL([EXISTING_LIBRARIES], migrations.RunSQL.noop),
    ]
