import pytest

from rigs.machine import NamespaceMachine
from rigs.standin import install_program

IMPORT = """podman import --quiet --change 'ENTRYPOINT ["/bin/engine"]' \\
    --change 'ENV ENGINE_ON_CPU=1' /srv/engine.tar localhost/engine"""


@pytest.fixture
def bare(tmp_path):
    """A fresh machine with tts-preflight installed, and no image."""
    with NamespaceMachine(tmp_path) as machine:
        install_program(machine)
        yield machine


def put_standin(machine, standin):
    """Leaves the files of its image in /srv/image and /srv/engine.tar."""
    machine.put(standin, "/srv/image/bin/engine")
    machine.run("""
        cp /usr/bin/busybox /srv/image/bin; chroot /srv/image /bin/busybox --install -s /bin
        tar -C /srv/image -cf /srv/engine.tar .""")


def add_standin(machine, standin):
    """Like the guest: tts lingers, and it and root have the stand-in as localhost/engine."""
    put_standin(machine, standin)
    machine.run(f"""
        loginctl enable-linger tts; systemctl start user@1000
        {IMPORT}""")
    machine.run(IMPORT, "tts")


@pytest.fixture
def machine(bare, standin):
    add_standin(bare, standin)
    return bare
