import re
import shutil
import subprocess

import pytest

import rigs
from deploy.conftest import add_standin
from rigs.standin import answer
from hosts import EXAMPLE, SOURCE
from rigs.machine import NamespaceMachine
from sweep.test_builds import assert_same_answers

from .source import assert_deploys, assert_works, clone, git

pytestmark = pytest.mark.xdist_group("debian")

RELEASE = "ec11e21"


def shell(tree, directory, script):
    result = rigs.run_in(tree, ["sh", "-ec", f'cd "$0"; {script}', directory], binds=[directory],
                         timeout=3600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """A directory with the package, built from a clone without a warning."""
    work = tmp_path_factory.mktemp("debian")
    clone(work)
    log = shell(rigs.path("package") / "builder", work,
                "cd tts-preflight; dpkg-buildpackage --no-sign 2>&1")
    assert re.findall(r"^(?!dpkg-|dh_).*warning:.*", log, re.MULTILINE) == []
    return work


def test_it_passes_lintian_and_runs_in_a_bare_tree(tmp_path, work):
    rig, tree = rigs.path("package"), tmp_path / "tree"
    shell(rig / "builder", work, "lintian --allow-root --fail-on error *.changes")

    subprocess.run(["cp", "-a", rig / "clean", tree], check=True)
    shell(tree, work, "cp tts-preflight_*.deb /var/cache/apt/archives; "
          "apt-get -qy --no-install-recommends --no-download install ./tts-preflight_*.deb")

    def run(*args):
        return rigs.run_in(tree, ["tts-preflight", *args], binds=[work, EXAMPLE])

    assert_works(run, "/usr", work)
    assert_same_answers(run)
    version = shell(tree, work, "dpkg-query -W -f '${Version}' tts-preflight")
    assert run("--version").stdout == f"tts-preflight {version}\n"
    assert (tree / "usr/lib/systemd/system/tts-preflight-metrics.timer").exists()
    assert (tree / "usr/share/doc/tts-preflight/CHANGELOG.md").exists()
    assert list(tree.glob("etc/systemd/system/*/tts-preflight*")) == []
    shutil.rmtree(tree)


def test_it_replaces_the_release_under_a_running_engine_and_deploys_another(tmp_path, work,
                                                                            standin):
    if subprocess.run(["git", "-C", SOURCE, "cat-file", "-e", RELEASE]).returncode:
        pytest.skip(f"this copy of the source lacks the commit {RELEASE}")
    git("clone", "--no-checkout", SOURCE, "release/source", cwd=work)
    git("checkout", RELEASE, cwd=work / "release/source")
    shell(rigs.path("package") / "builder", work / "release",
          "cd source; DEB_BUILD_OPTIONS='noopt nocheck parallel=2' dpkg-buildpackage --no-sign -b")
    run_id = "systemctl --user show -P InvocationID old"

    with NamespaceMachine(tmp_path, shared=work) as machine:
        add_standin(machine, standin)
        # The old release runs udevadm even for a CPU deployment, and this machine has no udev.
        machine.run("ln -s true /usr/bin/udevadm")
        machine.run("dpkg -i /srv/shared/release/tts-preflight_*.deb")
        machine.run("""
            tts-preflight generate --engine generic --backend cpu --image localhost/engine \\
                --unit old --port 8080 --exec '--port 8080' --output-dir old
            old/install.sh; systemctl --user start old""", "tts")
        before = answer(machine, 8080), machine.run(run_id, "tts").stdout

        machine.run("dpkg -i /srv/shared/tts-preflight_*.deb")
        assert (answer(machine, 8080), machine.run(run_id, "tts").stdout) == before
        machine.run("tts-preflight status old; systemctl --user restart old", "tts")
        assert answer(machine, 8080)
        machine.run("old/install.sh --undo", "tts")
        assert_deploys(machine, "")
