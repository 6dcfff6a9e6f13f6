"""Tests what Podman needs to start a container. The reference host is the fault-free control."""

import subprocess

import pytest

from hosts.written import KEEP, LINK, audit, save, unit

CONF = "/home/tts/.config/containers/containers.conf"
SLIRP = '[network]\ndefault_rootless_network_cmd = "slirp4netns"\n'


def check(host, *args):
    return host.check("--user", "tts", "--device", "igpu", *args)


def gate(host, **options):
    return host.check("--gate", "--device", "igpu", user="tts", **options)


@pytest.mark.parametrize("version, helper, conf, network, package", [
    ("5.4.2", None, "", None, "passt"),
    ("5.4.2", None, "", "host", None),
    ("5.4.2", None, "", "none", None),
    ("5.4.2", None, "", "voices", "passt"),
    ("5.4.2", None, '[containers]\nnetns = "host"\n', None, None),
    ("5.4.2", "slirp4netns", "", None, "passt"),
    ("5.4.2", "slirp4netns", SLIRP, None, None),
    ("5.4.2", "slirp4netns", "", "slirp4netns", None),
    ("5.4.2", "pasta", SLIRP, None, "slirp4netns"),
    ("4.9.3", "pasta", "", None, "slirp4netns"),
    ("4.9.3", "pasta", "", "pasta", None),
    ("4.9.3", "slirp4netns", "", None, None)])
def test_a_rootless_network_needs_its_helper(reference, version, helper, conf, network, package):
    reference.podman(version, helpers=("newuidmap", helper))
    reference.write(CONF, conf)
    report = check(reference, *(["--network", network] if network else []))

    assert {f["rule"]: f["fix"]["commands"] for f in report["findings"] if f["status"] == "fail"} \
        == ({"podman.network": [f"sudo apt-get install {package}"]} if package else {})


def test_missing_helpers_stop_neither_root_nor_the_gate(reference):
    reference.podman(helpers=())

    assert check(reference).rules("fail") == {"podman.network", "podman.newuidmap"}
    assert reference.check("--rootful", "--device", "igpu").returncode == 0
    assert check(reference, "--no-container").returncode == 0
    assert gate(reference).returncode == 0


@pytest.mark.parametrize("line, status", [
    ("", "fail"), ("Network=pasta:-4", "fail"), ("Network=a.network", "fail"),
    ("Network=host", None), ("PodmanArgs=--net=host", None), ("Network=container:a", None),
    ("Pod=a.pod", None)])
def test_audit_follows_the_network_of_a_unit(reference, line, status):
    reference.podman(helpers=("newuidmap",))
    path = reference.write("/a.container", f"[Container]\nImage=a\n{line}\n")

    assert reference.report("audit", "--user", "tts", path).status("podman.network") == status


def test_a_helper_in_a_configured_directory_counts(reference):
    reference.podman(helpers=("newuidmap",))
    reference.write("/opt/helpers/pasta", "", mode=0o755)
    reference.write(CONF, '[engine]\nhelper_binaries_dir = ["$BINDIR/../../opt/helpers"]\n')

    assert check(reference).returncode == 0


@pytest.mark.parametrize("content", [
    'engine = { runtime = "runc" }', '[engine]\r\n# runtime = "runc"\r\n  runtime="runc" # old\r\n',
    "engine.'runtime' = '''/usr/bin/runc'''", '[Engine]\nRuntime = "runc"\nevents_logger = "file"'])
def test_runc_in_any_spelling_fails_and_the_fix_mends_it(reference, content):
    reference.write("/usr/bin/runc", "", mode=0o755)
    reference.write(CONF, content)
    report = check(reference)
    (command,) = report.rule("access.runtime")["fix"]["commands"]

    assert report.rules("fail") == {"access.runtime"}
    subprocess.run(command.removeprefix("sudo ").replace(CONF, str(reference.path(CONF))),
                   shell=True, check=True)
    assert check(reference).rules("fail", "warn", "unknown") == set()


@pytest.mark.parametrize("content, status, said", [
    ('[engine]\rruntime = "crun"\r', "fail", "line 1: a carriage return"),
    ("[engine]\nruntime = crun\n", "fail", "line 2: expected a value"),
    ('[containers]\nlabel = "false"\n', "fail", "label must be true or false"),
    ('[engine]\nruntime = "runc"\n', "fail", "runc, which was not found"),
    ("engine.remote = false\n[engine]\n", "unknown", '"engine" is already defined')])
def test_a_configuration_that_podman_cannot_use(reference, content, status, said):
    reference.write(CONF, content)
    finding = check(reference).rule("podman.config")

    assert finding["status"] == status
    assert CONF in finding["message"] and said in finding["message"]
    assert gate(reference).all("podman.config") == []


def test_a_runtime_at_a_configured_path_counts(reference):
    reference.podman(runtime=None)
    reference.write("/opt/crun", "", mode=0o755)
    reference.write(CONF, '[engine]\nruntime = "crun"\n[engine.runtimes]\ncrun = ["/opt/crun"]\n')

    assert check(reference).rules("fail", "warn", "unknown") == set()


def test_the_gate_does_not_count_a_file_that_only_some_versions_read(reference):
    reference.write("/etc/containers/containers.rootless.conf", '[engine]\nruntime = "runc"\n')
    assert gate(reference).returncode == 0

    reference.write(CONF, '[engine]\nruntime = "runc"\n')
    assert gate(reference).rules("fail") == {"access.runtime"}


def test_the_gate_has_the_environment_of_its_service(reference):
    reference.write(CONF, '[engine]\nruntime = "runc"\n')
    own = reference.write("/etc/own.conf", '[engine]\nruntime = "crun"\n')

    assert gate(reference, env={"CONTAINERS_CONF_OVERRIDE": own}).returncode == 0


VENDOR, SYSTEM, OWN = "/usr/share/containers", "/etc/containers", "/home/tts/.config/containers"


def runtime_with(host, version, files, **options):
    """Set a runtime in each configuration file, and return the file that takes precedence."""
    host.podman(version)
    for path in files:
        host.write(path, '[engine]\nruntime = "crun"\n')
    return host.census("--user", "tts", **options)["podman"].get("runtime_source")


@pytest.mark.parametrize("version, loser, winner", [
    ("5.4.2", f"{VENDOR}/containers.conf.d/z.conf", f"{VENDOR}/containers.conf"),
    ("5.4.2", f"{SYSTEM}/containers.conf", f"{SYSTEM}/containers.conf.d/a.conf"),
    ("5.4.2", f"{SYSTEM}/containers.conf.d/z.conf", f"{OWN}/containers.conf"),
    ("5.6.0", f"{SYSTEM}/containers.rootless.conf", f"{SYSTEM}/containers.conf"),
    ("5.7.0", f"{SYSTEM}/containers.conf.d/z.conf", f"{SYSTEM}/containers.rootless.conf"),
    ("5.7.0", f"{SYSTEM}/containers.rootless.conf.d/z.conf",
     f"{SYSTEM}/containers.rootless.conf.d/1500/a.conf"),
    ("6.0.0", f"{SYSTEM}/containers.rootless.conf", f"{VENDOR}/containers.conf"),
    ("6.0.0", f"{OWN}/containers.conf", f"{VENDOR}/containers.conf.d/a.conf"),
    ("6.0.0", f"{OWN}/containers.conf.d/a.conf", f"{VENDOR}/containers.conf.d/b.conf"),
    ("6.0.0", f"{SYSTEM}/containers.conf.d/a.conf", f"{OWN}/containers.conf.d/a.conf"),
])
def test_which_file_wins_depends_on_the_version(reference, version, loser, winner):
    assert runtime_with(reference, version, [loser, winner]) == winner


def test_the_managers_environment_counts_and_not_the_shells(reference):
    files = [CONF, "/etc/own.conf"]
    assert runtime_with(reference, "5.4.2", files, env={"CONTAINERS_CONF": files[1]}) == CONF

    reference.write("/home/tts/.config/environment.d/a.conf", "CONTAINERS_CONF=/etc/own.conf\n")
    assert runtime_with(reference, "5.4.2", files) == "/etc/own.conf"


@pytest.mark.parametrize("line", [
    "ContainersConfModule=runc.conf", "GlobalArgs=--module runc.conf",
    "[Service]\nEnvironment=CONTAINERS_CONF=%E/containers/containers.conf.modules/runc.conf"])
def test_a_units_own_configuration_counts_for_it_alone(linked, line):
    linked.write("/usr/bin/runc", "", mode=0o755)
    linked.write(f"{OWN}/containers.conf.modules/runc.conf", '[engine]\nruntime = "runc"\n')
    save(linked, "other.container", unit(KEEP, f"AddDevice={LINK}"))
    report = audit(linked, unit(KEEP, f"AddDevice={LINK}", line), "other.container")

    assert {f["file"]: f["status"] for f in report.all("access.runtime")} == {
        "tts.container": "fail", "other.container": "pass"}


def test_a_unit_can_name_the_cdi_directory(reference):
    reference.podman("5.6.0")
    reference.remove("/etc/cdi")
    reference.cdi(reference.dgpu, path="/srv/cdi/nvidia.yaml")
    content = unit("AddDevice=nvidia.com/gpu=0")

    assert audit(reference, content).returncode == 1
    assert audit(reference, content + "GlobalArgs=--cdi-spec-dir=/srv/cdi\n").returncode == 0
