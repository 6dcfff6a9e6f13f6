import pytest

from rules.docker.conftest import nvidia  # noqa: F401
from rules.framework.gpus import Sites


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    return Sites(tmp_path_factory.mktemp("sites"))
