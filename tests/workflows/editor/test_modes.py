from providers.models import Endpoint
from providers.modes import Preset, modes_of, preset_for
from tenants.isolation import in_tenant

MODEL = {"name": "Large", "base_url": "https://models.invalid/v1", "model": "m"}


def test_a_mode_exists_once_a_value_is_entered_and_a_lacking_one_runs_fast(as_sysadmin):
    entered = {"fast_max_tokens": 500, "thorough_reasoning_effort": "high", "thorough_timeout": 300}
    assert not as_sysadmin.submit("platform:providers_endpoint_add", **MODEL, **entered)
    with in_tenant(None):
        endpoint = Endpoint.objects.get()
        assert not as_sysadmin.submit("platform:providers_endpoint_change", endpoint.pk, name="Renamed")
        endpoint.refresh_from_db()
    assert modes_of(endpoint) == ["fast", "thorough"]
    assert preset_for(endpoint, "thorough") == Preset("high", None, 300)
    assert preset_for(endpoint, "deep") == Preset("", 500, None)
    assert (modes_of(None), preset_for(None, "deep")) == (["fast"], Preset())


def test_modes_are_set_by_rest_and_a_bad_value_is_named(as_sysadmin, as_admin):
    made = as_sysadmin.api("post", "platform/models/", 201, **MODEL, modes={"deep": {"timeout": 900}})
    path = f"platform/models/{made['id']}/"
    assert as_admin.api("get", "admin/model-choices/")["results"][0]["modes"] == ["fast", "deep"]
    for modes, words in [
        ({"slow": {}}, "fast, thorough, deep"),
        ({"deep": {"timeout": 0}}, "Deep analysis, Timeout in seconds: Enter a whole number from 1 to 7200."),
        ({"fast": {"reasoning_effort": "huge"}}, "low, medium, high"),
    ]:
        assert words in as_sysadmin.api("patch", path, 400, modes=modes)["detail"]
    assert as_sysadmin.api("patch", path, name="Renamed")["modes"] == {"deep": {"timeout": 900}}
    assert as_sysadmin.api("patch", path, modes={})["modes"] == {}
