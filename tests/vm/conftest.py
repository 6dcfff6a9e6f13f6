import pytest

from guest import Guest


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    """A fresh guest for each module. Root and tts have engine.c as the image localhost/engine."""
    with Guest(tmp_path_factory.mktemp("guest")) as machine:
        yield machine
