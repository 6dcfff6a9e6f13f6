import pytest

from .gpus import Sites


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    return Sites(tmp_path_factory.mktemp("sites"))
