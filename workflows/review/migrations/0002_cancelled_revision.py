from django.db import migrations, models

ACTIONS = [
    ("given", "Given by the workflow"),
    ("edited", "Edited"),
    ("instructed", "Asked for a revision"),
    ("revised", "Revised by a model"),
    ("revision_failed", "The revision failed"),
    ("revision_cancelled", "Cancelled the revision"),
    ("undone", "Undid a change"),
    ("rejected", "Rejected"),
    ("restored", "Took the rejection back"),
    ("accepted", "Confirmed this text"),
    ("confirmed", "Confirmed the review"),
    ("ended", "Ended the run"),
    ("closed", "The run was stopped or failed"),
]


class Migration(migrations.Migration):
    dependencies = [("review", "0001_initial")]

    operations = [migrations.AlterField("entry", "action", models.CharField(choices=ACTIONS, max_length=20))]
