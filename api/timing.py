"""How often a waiting client's answer is polled, and how long a request counts as a retry."""

from datetime import timedelta

# The keep-alive interval. Before the first keep-alive, a plain reply can still have an error status.
SILENCE_SECONDS = 10.0
# Without a notice, the run is still polled this often.
POLL_SECONDS = 2.0
BATCH_SECONDS = 0.05
# A reply outlasts a restart of the database.
OUTAGE_SECONDS = 60.0
# OpenAI's clients wait ten minutes before they try again.
RETRY_WINDOW = timedelta(minutes=15)
