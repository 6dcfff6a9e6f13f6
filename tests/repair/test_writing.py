"""A repair replaces files safely, or not at all."""

import os

import pytest

import rigs
from hosts.written import save
from rules.docker.compose import KOKORO, NVIDIA, service

BROKEN = service(NVIDIA, "environment: [CUDA_VISIBLE_DEVICES=1]", image=KOKORO)
REPAIRED = BROKEN.replace("=1", "=0")
TOKEN = "hf_AbCdEfGhIjKlMnOpQrStUvWxYz012345"


def listing(host):
    return {str(path.relative_to(host.directory)): path.read_text()
            for path in host.directory.rglob("*") if path.is_file()}


def test_the_file_keeps_its_owner_and_mode_and_every_old_version(nvidia):
    path = nvidia.directory / save(nvidia, "home/compose.yaml", BROKEN)
    for owned in (path, path.parent):
        os.chown(owned, nvidia.uid("tts"), nvidia.gid("tts"))
    path.chmod(0o640)
    save(nvidia, "home/compose.yaml.~1~", "older")

    assert nvidia.run("audit", "home", "--fix").returncode == 0
    assert listing(nvidia) == {"home/compose.yaml": REPAIRED, "home/compose.yaml.~1~": "older",
                               "home/compose.yaml.~2~": BROKEN}
    for status in (path.stat(), path.with_name("compose.yaml.~2~").stat()):
        assert (status.st_uid, status.st_mode & 0o777) == (nvidia.uid("tts"), 0o640)


def test_a_link_stays_a_link(nvidia):
    save(nvidia, "kept/stack.yaml", BROKEN)
    (nvidia.directory / "compose.yaml").symlink_to("kept/stack.yaml")

    assert nvidia.run("audit", ".", "--diff").stdout.startswith("--- kept/stack.yaml\n")
    nvidia.run("audit", ".", "--fix")
    assert (nvidia.directory / "compose.yaml").is_symlink()
    assert listing(nvidia)["kept/stack.yaml"] == REPAIRED


def test_a_diff_writes_nothing_and_says_by_its_status_whether_there_is_one(nvidia):
    save(nvidia, "compose.yaml", BROKEN)
    assert nvidia.run("audit", ".", "--diff").returncode == 1
    assert listing(nvidia) == {"compose.yaml": BROKEN}

    save(nvidia, "compose.yaml", REPAIRED)
    clean = nvidia.run("audit", ".", "--diff")
    assert (clean.returncode, clean.stdout, clean.stderr) == (0, "", "")


def test_no_file_is_changed_if_one_cannot_be(nvidia):
    old = {"a/compose.yaml": BROKEN, "b/compose.yaml": BROKEN}
    for name, content in old.items():
        save(nvidia, name, content)
    for path in ("a", "a/compose.yaml", "b"):
        os.chown(nvidia.directory / path, nvidia.uid("tts"), nvidia.gid("tts"))
    done = nvidia.run("audit", "a", "b", "--fix", user="tts")

    assert done.returncode == 2
    assert "cannot replace b/compose.yaml: Permission denied; nothing was changed" in done.stderr
    assert listing(nvidia) == old


@pytest.mark.parametrize("line, refused", [("cpu_percent: 5", False), ("cpu_percent: x", True)])
def test_nothing_is_written_that_the_real_compose_refuses(nvidia, line, refused):
    nvidia.bind(rigs.path("compose") / "bin/docker-compose",
                "/usr/local/lib/docker/cli-plugins/docker-compose")
    for library in ("libresolv.so.2", "libpthread.so.0", "libdl.so.2"):
        nvidia.library(library)
    save(nvidia, "compose.yaml",
         f"{BROKEN}    {line}\n    env_file: ../{nvidia.directory.name}/e\n")
    save(nvidia, "e", "A=1\n")
    report = nvidia.report("audit", ".", "--fix")

    assert ("Compose refuses the result" in (report["repair"]["refused"] or "")) == refused
    assert listing(nvidia)["compose.yaml"].startswith(BROKEN if refused else REPAIRED)
    assert report.returncode == refused and list(nvidia.path("/tmp").glob("tts-preflight*")) == []


def test_the_consumer_is_asked_about_the_result_and_not_the_original(nvidia):
    nvidia.script("/usr/local/lib/docker/cli-plugins/docker-compose", """
        case $(cat "${1#--file=}") in
        *DEVICES=0*) echo "no zero in ${1#--file=}" >&2; exit 1; esac""")
    save(nvidia, "compose.yaml", BROKEN)
    done = nvidia.run("audit", ".", "--fix")

    assert f"Compose refuses the result: no zero in {nvidia.directory}/compose.yaml" in done.stdout
    assert done.returncode == 1 and listing(nvidia) == {"compose.yaml": BROKEN}


def test_a_repair_runs_no_command_that_changes_anything(nvidia):
    save(nvidia, "compose.yaml", BROKEN)
    nvidia.run("audit", ".")
    asked = set(nvidia.log())
    nvidia.run("audit", ".", "--fix")

    assert {line for line in set(nvidia.log()) - asked
            if "config --quiet" not in line and not line.startswith("open ")} == set()


@pytest.mark.parametrize("files", [
    {"compose.yaml": service(NVIDIA, "environment:", f"  HF_TOKEN: {TOKEN}",
                             "  CUDA_VISIBLE_DEVICES: 1", image=KOKORO)},
    {"compose.yaml": service(NVIDIA, f"environment: [A={TOKEN}, CUDA_VISIBLE_DEVICES=1]",
                             image=KOKORO)},
    {"compose.yaml": service(NVIDIA, "env_file: v", image=KOKORO),
     "v": f"CUDA_VISIBLE_DEVICES=1\nWORD=swordfish\nB={TOKEN}\n"}],
    ids=["beside", "on the line", "env file"])
def test_no_secret_is_printed_and_none_is_lost(nvidia, files):
    for name, content in files.items():
        save(nvidia, name, content)
    nvidia.report("audit", ".")

    for options in (["--json"], ["--diff"], ["--diff", "--json"], ["--fix"]):
        done = nvidia.run("audit", ".", *options)
        assert TOKEN not in done.stdout + done.stderr and "swordfish" not in done.stdout
    assert sum(TOKEN in content for content in listing(nvidia).values()) == 2


@pytest.mark.parametrize("args, message", [
    (["--fix", "--diff"], "cannot be used together"),
    (["--fix", "--container", "tts"], "container cannot be repaired"),
    (["--fix", "--format", "prometheus"], "the prometheus format"),
    (["--ignore", "unit.nonsense"], 'no rule "unit.nonsense"')])
def test_bad_usage_changes_nothing(nvidia, args, message):
    save(nvidia, "compose.yaml", BROKEN)
    done = nvidia.run("audit", ".", *args)

    assert done.returncode == 2 and message in done.stderr
    assert listing(nvidia) == {"compose.yaml": BROKEN}
