import re
import shutil
import subprocess

import rigs
from hosts import EXAMPLE
from sweep.test_builds import assert_same_answers

from .source import assert_works, clone


def shell(tree, directory, script):
    result = rigs.run_in(tree, ["sh", "-ec", f'cd "$0"; {script}', directory], binds=[directory],
                         timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_package_builds_passes_lintian_and_runs_in_a_bare_tree(tmp_path):
    rig, work, tree = rigs.path("package"), tmp_path / "work", tmp_path / "tree"
    clone(work)
    log = shell(rig / "builder", work, "cd tts-preflight; dpkg-buildpackage --no-sign 2>&1")
    assert re.findall(r"^(?!dpkg-|dh_).*warning:.*", log, re.MULTILINE) == []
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
    assert list(tree.glob("etc/systemd/system/*/tts-preflight*")) == []
    shutil.rmtree(tree)
