import json

import pytest
from django.urls import reverse

from tests.support.factories import make_collection
from tests.support.web import signed_in


@pytest.mark.parametrize("language", ["en", "de"])
def test_each_collection_leads_to_its_prompts_and_to_configurations_that_parse(member, settings, language):
    client = signed_in(member)
    for name, tool in (("papers", "search_content"), ("figures", "execute_sql")):
        make_collection(member, name=name, datasets=name == "figures")
        address = reverse("mcp:connect", args=[name])
        for page in (reverse("knowledge:collections"), reverse("knowledge:folder", args=[name])):
            assert f'href="{address}"' in client.get(page).text
        context = client.get(address, headers={"Accept-Language": language}).context
        minimal, full = (prompt.text for prompt in context["prompts"])
        assert all(tool in text and f'collection "{name}"' in text for text in (minimal, full))
        assert {"en": "Sources", "de": "Quellen"}[language] in full
    for snippet in context["clients"]:
        assert f"{settings.PUBLIC_URL}/mcp" in snippet.text
        assert ("Accept-Language" in snippet.text) == (language == "de")
    assert sum("ai-search" in str(json.loads(s.text)) for s in context["clients"] if s.text[0] == "{") == 3
    assert "\n    requiresOAuth: false\n" in next(
        s.text for s in context["clients"] if s.title == "LibreChat"
    )
