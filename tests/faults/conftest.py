from tests.support.with_model import model  # noqa: F401
