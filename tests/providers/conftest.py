from tests.sampling.conftest import short_backoff  # noqa: F401
