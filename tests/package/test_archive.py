"""Tests the `make dist` archive on hosts that have none of the libraries it was built with."""

import json
import os
import subprocess

import pytest

import rigs
from hosts import BUILD, SOURCE

from .source import assert_works

pytestmark = pytest.mark.xdist_group("archive")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The archive, unpacked."""
    directory = tmp_path_factory.mktemp("archive")
    subprocess.run(["make", "-s", "dist", f"BUILD={os.path.relpath(BUILD, SOURCE)}",
                    f"DIST_DIR={directory}"], cwd=SOURCE, check=True,
                   env={"PATH": os.environ["PATH"]})
    archive, = directory.iterdir()
    subprocess.run(["tar", "-xf", archive], cwd=directory, check=True)
    return directory / archive.name.removesuffix(".tar.gz")


@pytest.mark.parametrize("tree", ["bookworm", "minimal"])
def test_it_runs_on_bare_debian_without_root(prefix, tmp_path, tree):
    tmp_path.chmod(0o777)
    subprocess.run(["espeak-ng", "-w", tmp_path / "clip.wav", "The kettle is on the stove."],
                   check=True)

    def run(*args):
        return rigs.run_in(rigs.path(tree), [
            "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
            prefix / "bin/tts-preflight", *args], binds=[prefix, tmp_path])

    assert_works(run, prefix, tmp_path)
    heard = json.loads(run("verify", "--json", "--audio", tmp_path / "clip.wav").stdout)
    assert [f["status"] for f in heard["findings"] if f["rule"] == "verify.speech"] == ["pass"]


def test_the_hosts_own_libraries_are_left_out_and_the_others_have_their_licenses(prefix):
    names = {path.name.split(".")[0] for path in (prefix / "lib/tts-preflight").iterdir()}
    licenses = prefix / "share/doc/tts-preflight/libraries"

    assert not names & {"libc", "libm", "libudev", "libcurl", "libvulkan"}
    assert len(names) == len(list(licenses.glob("lib*"))) > 0
    assert (licenses / "common-licenses/LGPL-2.1").exists()
