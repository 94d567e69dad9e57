from django.db import migrations, models
from django.db.models.functions import Left
from django.db.models.lookups import Regex


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0007_failed_replacements")]

    operations = [
        migrations.AddIndex(
            model_name="parsedform",
            index=models.Index(
                condition=models.Q(
                    Regex(Left("folded_text", 4000), r"vertrag|vereinbarung|agreement|contract|\mlease"),
                    Regex(
                        Left("folded_text", 4000),
                        "nachtrag|aender|ergaenz|verlaenger|anpass|kuendig|zusatz|erhoeh"
                        "|amend|addend|modif|chang|exten|variation|supplement|terminat|notice|increas|side letter",
                    ),
                ),
                fields=["tenant", "content"],
                name="may_amend",
            ),
        ),
    ]
