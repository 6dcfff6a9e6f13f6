import pytest

from guest import Guest
from rigs.standin import install_program


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """One guest for all test modules, since a boot takes a minute. Each removes what it deployed.

    Root and tts have engine.c as the image localhost/engine.
    """
    with Guest(tmp_path_factory.mktemp("guest")) as machine:
        install_program(machine)
        yield machine
