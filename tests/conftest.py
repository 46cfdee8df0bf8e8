import os

import pytest

os.environ.pop("DAGSTER_HOME", None)
os.environ.pop("DET_PIPELINE_CONFIG", None)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["DET_PIPELINE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
