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


@pytest.fixture(scope="session")
def piper_machine(tmp_path_factory):
    """Has the real Piper under Docker and under tts's Podman. Its xdist group is "status"."""
    with NamespaceMachine(tmp_path_factory.mktemp("piper")) as machine:
        install_program(machine)
        build_piper_for_both(machine)
        yield machine


@pytest.fixture(scope="session")
def rigs_machine(tmp_path_factory):
    """Has Piper under Docker, and every rig in /srv/shared. Its xdist group is "breakages"."""
    with NamespaceMachine(tmp_path_factory.mktemp("breakages"), rigs.ROOT) as machine:
        install_program(machine)
        prepare(machine)
        yield machine


def add_trusting_verify(machine):
    machine.run(f"install -D /dev/stdin {TRUSTING}", input=TRUSTING_SCRIPT.encode())


@pytest.fixture(scope="session")
def standin_machine(tmp_path_factory, standin):
    """Has the stand-in under Podman and Docker. Its xdist group is "standin"."""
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
    """A Service on that machine, for the test's parameter runtime. It must leave no file behind."""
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
