import pytest

import rigs
from rigs.machine import NamespaceMachine
from rigs.standin import install_program

from .breakages import prepare
from .service import TRUSTING, TRUSTING_SCRIPT, Service
from .test_piper_docker import build_piper_for_both

IMPORT = """podman import --quiet --change 'ENTRYPOINT ["/bin/engine"]' \\
    --change 'ENV ENGINE_ON_CPU=1' /srv/engine.tar localhost/engine"""


@pytest.fixture
def bare(tmp_path):
    """A fresh machine with tts-preflight installed, and no image."""
    with NamespaceMachine(tmp_path) as machine:
        install_program(machine)
        yield machine


def put_standin(machine, standin):
    """Puts the files of the stand-in engine's image in /srv/image and /srv/engine.tar."""
    machine.put(standin, "/srv/image/bin/engine")
    machine.run("""
        cp /usr/bin/busybox /srv/image/bin; chroot /srv/image /bin/busybox --install -s /bin
        tar -C /srv/image -cf /srv/engine.tar .""")


def add_standin(machine, standin):
    """Enables lingering for tts, and imports the stand-in as localhost/engine for tts and root.

    The QEMU guest of tests/vm is set up in the same way.
    """
    put_standin(machine, standin)
    machine.run(f"""
        loginctl enable-linger tts; systemctl start user@1000
        {IMPORT}""")
    machine.run(IMPORT, "tts")


@pytest.fixture
def machine(bare, standin):
    add_standin(bare, standin)
    return bare


@pytest.fixture(scope="session")
def piper_machine(tmp_path_factory):
    """A machine with the real Piper under Docker and tts's Podman. Use xdist group "status"."""
    with NamespaceMachine(tmp_path_factory.mktemp("piper")) as machine:
        install_program(machine)
        build_piper_for_both(machine)
        yield machine


@pytest.fixture(scope="session")
def rigs_machine(tmp_path_factory):
    """A machine with Piper under Docker and all rigs in /srv/shared (xdist group "breakages")."""
    with NamespaceMachine(tmp_path_factory.mktemp("breakages"), rigs.ROOT) as machine:
        install_program(machine)
        prepare(machine)
        yield machine


def add_trusting_verify(machine):
    machine.run(f"install -D /dev/stdin {TRUSTING}", input=TRUSTING_SCRIPT.encode())


@pytest.fixture(scope="session")
def standin_machine(tmp_path_factory, standin):
    """A machine with the stand-in engine under Podman and Docker. Use xdist group "standin"."""
    with NamespaceMachine(tmp_path_factory.mktemp("standin")) as machine:
        install_program(machine)
        add_standin(machine, standin)
        add_trusting_verify(machine)
        machine.run("""
            systemctl start docker
            docker import --change 'ENTRYPOINT ["/bin/engine"]' --change 'ENV ENGINE_ON_CPU=1' \\
                /srv/engine.tar localhost/engine""")
        yield machine


@pytest.fixture
def service(standin_machine, runtime):
    """A Service on standin_machine for the test's `runtime`. Fails if removal leaves any file."""
    service = Service(standin_machine, runtime)
    yield service
    service.remove()
    left = service.files()
    # After a failure, the next test still gets a clean machine.
    service.run(f"""
        {service.manager} stop {service.name} || true
        find {service.places} -path '*{service.name}*' -delete || true
        {service.manager} daemon-reload""")
    assert not left
