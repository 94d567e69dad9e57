from tests.api.openai.test_exchanges import Client
from tests.support.asking import LINES


def test_a_query_over_the_last_table_comes_as_markdown(member, tables):
    client = Client(member, tables)
    first = client.say(LINES).text
    text = client.say(LINES, first, "sum per vendor and month").text
    assert "```sql\nSELECT" in text
    assert "| Acme GmbH | 2025-03 | EUR | 30.00 |" in text.replace("\\", "")
    assert "have not been read yet" in text
