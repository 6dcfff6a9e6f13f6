"""Tests which CDI spec Podman uses, and that the suggested fixes are permanent.

The reference host is the fault-free control case.
"""

import pytest

CONF = "/etc/containers/containers.conf"
STALE = {"driver_version": "550.54.14"}
SETTINGS = "/etc/nvidia-container-toolkit/nvidia-cdi-refresh.env"
RESTART = "sudo systemctl restart nvidia-cdi-refresh.service"
GENERATE = "sudo nvidia-ctk cdi generate --output="


def check(host, *args):
    return host.check("--user", "tts", "--device", "nvidia", *args)


def commands(report, rule="nvidia.cdi"):
    assert report.rules("fail") == {rule}
    return report.rule(rule)["fix"]["commands"]


def gate(host):
    return host.check("--gate", "--device", "nvidia", "--passes",
                      f"nvidia.com/gpu={host.dgpu.uuid}", user="tts")


def move_spec(host, path):
    host.remove("/etc/cdi/nvidia.yaml")
    host.cdi(host.dgpu, path=path)


def test_a_name_in_two_files_of_one_directory_is_dropped(reference):
    reference.cdi(reference.dgpu, path="/etc/cdi/copy.yaml")
    reference.cdi(reference.dgpu, path="/run/cdi/nvidia.yaml")

    assert commands(check(reference)) == ["sudo mv /etc/cdi/copy.yaml /etc/cdi/copy.yaml.old"]
    assert gate(reference).returncode == 0

    reference.path("/etc/cdi/copy.yaml").rename(reference.path("/etc/cdi/copy.yaml.old"))
    assert check(reference).returncode == 0


@pytest.mark.parametrize("kind, rule", [("nvidia.com/gpu", "nvidia.cdi"),
                                        ("example.com/gpu", "unit.path")])
def test_audit_reports_a_dropped_name_once(reference, kind, rule):
    spec = (f"cdiVersion: 0.5.0\nkind: {kind}\ndevices:\n- name: own\n  containerEdits:\n"
            "    deviceNodes:\n    - path: "
            + (reference.dgpu.node if "nvidia" in kind else reference.igpu.render).path)
    unit = reference.write("/a.container", f"[Container]\nImage=a\nAddDevice={kind}=own\n")

    def conflicts():
        report = reference.report("audit", "--rootful", unit)
        return [f["rule"] for f in report["findings"] if "ignores that device" in f["message"]]

    reference.write("/etc/cdi/a.yaml", spec)
    assert conflicts() == []
    reference.write("/etc/cdi/b.yaml", spec)
    assert conflicts() == [rule]


@pytest.mark.parametrize("stale, status", [("/etc/cdi", "pass"), ("/run/cdi", "fail")])
def test_the_later_directory_wins(reference, stale, status):
    reference.cdi(reference.dgpu, path="/run/cdi/nvidia.yaml")
    reference.cdi(reference.dgpu, path=f"{stale}/nvidia.yaml", **STALE)

    assert check(reference).status("nvidia.cdi") == status


def test_a_spec_that_podman_cannot_read_hides_no_other(reference):
    reference.podman("4.9.3")
    reference.cdi(reference.dgpu, path="/run/cdi/nvidia.yaml", version="0.7.0")
    reference.cdi(reference.dgpu, path="/etc/cdi/new.yaml", version="0.7.0")

    assert check(reference).rules("fail") == set()


@pytest.mark.parametrize("version, status", [("5.4.2", "pass"), ("5.5.0", "fail"),
                                             ("5.5.2", "fail"), ("5.6.0", "pass")])
def test_three_releases_look_only_in_etc(reference, version, status):
    reference.podman(version)
    move_spec(reference, "/run/cdi/nvidia.yaml")

    assert check(reference).status("nvidia.cdi") == status
    assert gate(reference).returncode == 0


@pytest.mark.parametrize("version, value, spec, status", [
    ("5.6.0", '["/opt/cdi"]', "/opt/cdi", "pass"),
    ("5.6.0", '["/opt/cdi"]', "/etc/cdi", "fail"),
    ("5.6.0", '["/opt/cdi", {append=true}]', "/etc/cdi", "pass"),
    ("5.4.2", '["/opt/cdi"]', "/opt/cdi", "fail"),
    ("5.4.2", '["/opt/cdi"]', "/etc/cdi", "pass")])
def test_configured_directories(reference, version, value, spec, status):
    reference.podman(version)
    reference.write(CONF, f"[engine]\ncdi_spec_dirs = {value}\n")
    move_spec(reference, f"{spec}/nvidia.yaml")

    assert check(reference).status("nvidia.cdi") == status
    assert gate(reference).returncode == 0


def test_a_new_spec_goes_where_podman_looks(reference):
    reference.podman("5.6.0")
    reference.write(CONF, '[engine]\ncdi_spec_dirs = ["/opt/cdi", "/run/cdi"]\n')
    report = check(reference)

    assert "/opt/cdi or /run/cdi" in report.rule("nvidia.cdi")["message"]
    assert commands(report) == [f"{GENERATE}/opt/cdi/nvidia.yaml"]


def test_a_new_spec_outlasts_a_boot_and_is_not_hidden(reference):
    reference.cdi(reference.dgpu, path="/run/cdi/nvidia.yaml", **STALE)

    assert commands(check(reference)) == [
        f"{GENERATE}/etc/cdi/nvidia.yaml",
        "sudo mv /var/run/cdi/nvidia.yaml /var/run/cdi/nvidia.yaml.old"]


def test_a_spec_that_only_root_can_read(reference):
    reference.path("/etc/cdi/nvidia.yaml").chmod(0o600)

    assert commands(check(reference)) == ["sudo chmod a+r /etc/cdi/nvidia.yaml"]
    assert reference.check("--rootful", "--device", "nvidia").returncode == 0


class TestRefreshService:
    @pytest.fixture(autouse=True)
    def service(self, reference):
        reference.cdi_refresh("# NVIDIA_CTK_CDI_OUTPUT_FILE_PATH=/nowhere\n")

    def test_it_writes_the_new_spec(self, reference):
        reference.cdi(reference.dgpu, path="/run/cdi/nvidia.yaml", **STALE)

        assert commands(check(reference)) == [RESTART]

    def test_it_is_given_the_feature_flag(self, reference):
        reference.podman("4.9.3")
        reference.remove("/etc/cdi/nvidia.yaml")
        reference.cdi(reference.dgpu, path="/run/cdi/nvidia.yaml", version="0.7.0")

        assert commands(check(reference), "nvidia.cdi-version") == [
            "echo NVIDIA_CTK_CDI_GENERATE_FEATURE_FLAGS=no-additional-gids-for-device-nodes"
            f" | sudo tee -a {SETTINGS}", RESTART]

    def test_it_is_sent_where_podman_looks(self, reference):
        reference.podman("5.5.1")
        move_spec(reference, "/run/cdi/nvidia.yaml")
        line = "NVIDIA_CTK_CDI_OUTPUT_FILE_PATH=/etc/cdi/nvidia.yaml"

        assert commands(check(reference)) == [f"echo {line} | sudo tee -a {SETTINGS}", RESTART]
        reference.append(SETTINGS, f"{line}\n")
        assert commands(check(reference)) == [RESTART]

    def test_its_spec_is_the_one_kept_in_a_conflict(self, reference):
        for name in ("nvidia", "own"):
            reference.cdi(reference.dgpu, path=f"/run/cdi/{name}.yaml")

        assert commands(check(reference))[0].startswith("sudo mv /var/run/cdi/own.yaml ")

    def test_a_masked_one_does_not_count(self, reference):
        reference.link("/etc/systemd/system/nvidia-cdi-refresh.service", "/dev/null")
        reference.cdi(reference.dgpu, **STALE)

        assert commands(check(reference)) == [f"{GENERATE}/etc/cdi/nvidia.yaml"]
