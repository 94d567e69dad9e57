"""Gives existing tenants the blueprints that a new tenant gets."""

from typing import Any

from django.db import migrations

from tenants.isolation import in_tenant

NAMES = ("document-assistant", "universal", "workflow")


def enable(apps: Any, schema_editor: Any) -> None:
    enabled = apps.get_model("agents", "EnabledBlueprint").objects
    for tenant_id in apps.get_model("tenants", "Tenant").objects.values_list("pk", flat=True):
        with in_tenant(tenant_id):
            rows = [enabled.model(tenant_id=tenant_id, name=name) for name in NAMES]
            enabled.bulk_create(rows, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("agents", "0004_loop_options")]

    operations = [migrations.RunPython(enable, migrations.RunPython.noop)]
