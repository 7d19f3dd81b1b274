"""A Ray of two CPUs that talks to nothing but itself, for the benchmark and the tests."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

# Ray reads these as it is imported. The second keeps it on loopback, on Linux too.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"


@contextmanager
def local_ray(megabytes=200):
    import ray

    assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, "Import this module before Ray."
    with tempfile.TemporaryDirectory() as home:
        # Without a cluster's configuration, Ray asks clouds' metadata servers where it is running,
        # even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        with patch.dict(os.environ, HOME=home):
            ray.init(
                address="local",
                num_cpus=2,
                resources={"TPU": 0},  # Finding one would also lead to a metadata server.
                object_store_memory=megabytes << 20,
                include_dashboard=False,
                log_to_driver=False,
                logging_level="error",
            )
        try:
            yield
        finally:
            ray.shutdown()
