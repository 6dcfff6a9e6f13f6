import os
import subprocess

import pytest

pytest.register_assert_rewrite("hosts")

import hosts  # noqa: E402
from hosts.written import add_link  # noqa: E402

# These directories have the longest tests and xdist groups. They start first, so that no worker is
# left running alone at the end.
SLOWEST_FIRST = ("vm", "package", "sweep", "deploy")


def pytest_sessionstart(session):
    if os.geteuid() != 0:
        pytest.exit("run the tests with `make test`, or pytest through tests/as-root.sh", 2)
    os.umask(0o022)
    # When pytest is run directly and not by make, rebuild the programs first.
    if "MAKELEVEL" not in os.environ and not hasattr(session.config, "workerinput"):
        make = ["make", "-s", "-C", hosts.SOURCE, "test-programs"]
        if subprocess.run(make).returncode != 0:
            pytest.exit("the build failed", 2)


def pytest_collection_modifyitems(items):
    rank = {folder: place for place, folder in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: rank.get(item.path.parent.name, len(rank)))


def _forbid_skip(report):
    if os.environ.get("CI") and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped in CI: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    _forbid_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    _forbid_skip((yield).get_result())


@pytest.fixture
def host(tmp_path):
    """A constructed host with no accelerator, no Podman and no account but root."""
    return hosts.Host(tmp_path)


@pytest.fixture
def reference(tmp_path):
    """The constructed reference host, with a healthy deployment for the user tts."""
    return hosts.reference_host(tmp_path)


@pytest.fixture
def linked(reference):
    """The reference host, with a udev symlink /dev/gpu_tts to its integrated GPU."""
    add_link(reference.igpu)
    return reference


@pytest.fixture(scope="session")
def standin(tmp_path_factory):
    """The stand-in engine (tests/vm/engine.c), as a statically linked program."""
    program = tmp_path_factory.mktemp("standin") / "engine"
    subprocess.run(["cc", "-static", "-o", program, hosts.SOURCE / "tests/vm/engine.c"], check=True)
    return program
