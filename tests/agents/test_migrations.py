from importlib import import_module

from django.apps import apps

from agents.blueprints import blueprints, enabled_blueprints
from agents.models import EnabledBlueprint
from tenants.isolation import in_tenant


def test_an_earlier_tenant_gets_the_blueprints_of_a_new_one(tenant):
    EnabledBlueprint.objects.exclude(name="universal").delete()
    with in_tenant(None):
        import_module("agents.migrations.0005_new_blueprints").enable(apps, None)
    assert enabled_blueprints() == [one for one in blueprints.values() if one.for_new_tenants]
