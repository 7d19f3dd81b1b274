from tests.integrations.judging import client, make, running, server  # noqa: F401
