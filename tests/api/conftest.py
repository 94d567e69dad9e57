from tests.support.paced_blueprint import client, papers, profile, thread, url  # noqa: F401
