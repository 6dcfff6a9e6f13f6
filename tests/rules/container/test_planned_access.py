"""Tests the access.*, podman.* and nvidia.* rules. The reference host is the fault-free control."""

import pytest

from hosts.root import LIBDIR


def check(host, *args, device="igpu", **options):
    return host.check("--user", "tts", "--device", device, *args, **options)


def only_failure(report, rule):
    assert report.rules("fail") == {rule}
    return next(f for f in report.all(rule) if f["status"] == "fail")


def test_not_in_the_group(reference):
    reference.user("tts")
    finding = only_failure(check(reference), "access.node")

    assert finding["fix"]["commands"] == ["sudo usermod -aG render tts",
                                          "sudo systemctl restart user@1500"]
    assert "stops llm.service" in finding["fix"]["summary"]
    assert "--access acl" in finding["alternatives"][0]["summary"]
    assert reference.check("--rootful", "--device", "igpu").returncode == 0


def test_sudo_judges_its_caller(reference):
    reference.user("tts")

    assert reference.check("--device", "igpu", env={"SUDO_USER": "tts"}).returncode == 1


def test_every_node_of_the_backend_counts_and_no_other(reference):
    reference.kfd.set(group="video")

    assert check(reference).returncode == 0
    assert "/dev/kfd" in only_failure(check(reference, "--backend", "hip"),
                                      "access.node")["message"]


@pytest.mark.parametrize("node, status", [
    ({"mode": 0o666}, "pass"),
    ({"owner": "tts"}, "pass"),
    ({"acl": ["user:tts:rw"]}, "pass"),
    ({"acl": ["user:tts:r"]}, "fail"),
    ({"acl": ["user:tts:rw", "mask::r"]}, "fail"),
    ({"acl": ["user:tts:rw"], "tags": ["uaccess"]}, "fail"),
    ({"acl": ["group:tts:rw"], "tags": ["uaccess"]}, "pass"),
])
def test_other_ways_in_need_neither_group_nor_crun(reference, node, status):
    reference.user("tts")
    reference.podman(runtime="runc")
    reference.igpu.render.set(**node)
    report = check(reference)

    assert report.status("access.node") == status
    assert (report.returncode == 0) == (status == "pass")


def test_an_acl_does_not_reach_an_images_own_user_but_is_planned_around(reference):
    reference.user("tts")
    for node in (reference.igpu.render, reference.kfd):
        node.set(acl=["user:tts:rw"])

    assert check(reference, "--engine", "kokoro").status("access.node") == "fail"
    assert check(reference, "--engine", "kokoro", "--access", "acl").status("access.node") == "pass"


def test_an_acl_that_is_yet_to_be_installed_only_warns(reference):
    reference.user("tts")

    assert check(reference, "--access", "acl").status("access.node") == "warn"
    assert check(reference, "--access", "acl", "--gate").status("access.node") == "fail"


def test_stale_manager(reference):
    reference.user("tts", groups=["render"], manager_groups=[])
    finding = only_failure(check(reference), "access.manager-groups")

    assert finding["fix"]["commands"] == ["sudo systemctl restart user@1500"]
    assert finding["fix"]["stops"] == ["llm.service"]


def test_a_manager_that_is_not_running_is_fine(reference):
    reference.user("tts", groups=["render"], manager=False)

    assert check(reference).rules("fail", "warn", "unknown") == set()


def test_runc_alone(reference):
    reference.podman(runtime="runc")

    assert only_failure(check(reference), "access.runtime")["fix"]["commands"] == \
        ["sudo apt-get install crun"]
    assert check(reference, "--no-container").returncode == 0


def test_runc_by_configuration(reference):
    reference.write("/usr/bin/runc", "", mode=0o755)
    path = reference.write("/home/tts/.config/containers/containers.conf",
                           '[engine]\r\n# runtime = "crun"\r\n  runtime="runc" # for now\r\n')

    assert path in only_failure(check(reference), "access.runtime")["fix"]["commands"][0]


@pytest.mark.parametrize("args, enforcing, booleans, off", [
    ([], True, {}, None),
    ([], True, {"container_use_dri_devices": False}, "container_use_dri_devices"),
    (["--backend", "hip"], True, {}, "container_use_devices"),
    (["--backend", "hip"], False, {}, None),
    (["--device", "nvidia"], True, {}, "container_use_xserver_devices"),
    (["--device", "nvidia"], True, {"container_use_devices": True}, None),
])
def test_selinux(reference, args, enforcing, booleans, off):
    reference.selinux(enforcing, **{"container_use_devices": False,
                                    "container_use_dri_devices": True,
                                    "container_use_xserver_devices": False, **booleans})
    report = check(reference, *args)

    assert [f["fix"]["commands"] for f in report["findings"] if f["status"] == "fail"] == \
        ([[f"sudo setsebool -P {off}=on"]] if off else [])


def test_no_linger(reference):
    reference.user("tts", groups=["render"], linger=False)

    assert only_failure(check(reference), "podman.linger")["fix"]["commands"] == \
        ["sudo loginctl enable-linger tts"]


def test_no_subordinate_ids(reference):
    reference.user("tts", groups=["render"], subids=0)
    reference.user("other")

    assert only_failure(check(reference), "podman.subids")["fix"]["commands"] == \
        ["sudo usermod --add-subuids 231072-296607 --add-subgids 231072-296607 tts"]
    reference.append("/etc/nsswitch.conf", "subid: sss\n")
    assert check(reference).status("podman.subids") == "unknown"


def test_no_podman_is_one_finding(host):
    host.nvidia()
    host.user("tts", linger=False, subids=0)

    assert check(host, device="nvidia").rules("fail", "warn", "unknown") == {"podman.version"}


def test_podman_before_quadlet(reference):
    reference.podman("4.3.1")

    assert "no Quadlet" in only_failure(check(reference), "podman.version")["message"]


class TestNvidia:
    def test_healthy(self, reference):
        report = check(reference, device="nvidia")

        assert report.rules("fail", "warn", "unknown") == set()
        assert report.rules("pass") >= {"nvidia.versions", "nvidia.uvm", "nvidia.cdi",
                                        "nvidia.cdi-version"}

    @pytest.mark.parametrize("arrange, said", [
        (lambda h: h.remove("/etc/cdi/nvidia.yaml"), "no CDI spec"),
        (lambda h: h.write("/etc/cdi/nvidia.yaml", "kind: [\n"), "cannot be read"),
        (lambda h: h.cdi(h.dgpu, driver_version="550.54.14"), f"{LIBDIR}/libcuda.so.550.54.14"),
        (lambda h: h.cdi(h.nvidia("0000:02:00.0")), "it has no nvidia.com/gpu=GPU-"),
    ])
    def test_cdi_spec(self, reference, arrange, said):
        arrange(reference)
        finding = only_failure(check(reference, device="01:00.0"), "nvidia.cdi")

        assert said in finding["message"]
        assert "nvidia-ctk cdi generate" in finding["fix"]["commands"][0]
        assert check(reference).returncode == 0

    @pytest.mark.parametrize("podman, status", [("4.9.3", "fail"), ("5.1.0", "pass")])
    def test_spec_too_new(self, reference, podman, status):
        reference.cdi(reference.dgpu, version="0.7.0")
        reference.podman(podman)

        assert check(reference, device="nvidia").status("nvidia.cdi-version") == status

    def test_uvm_is_absent(self, reference):
        reference.dgpu.uvm.remove()

        assert check(reference, "--no-container", device="nvidia").rules("fail") == {"nvidia.uvm"}
        assert check(reference, "--no-container", "--backend", "vulkan",
                     device="nvidia").returncode == 0

    def test_module_and_library_differ(self, reference):
        reference.nvml("580.200.01", status=18)
        finding = only_failure(check(reference, device="nvidia"), "nvidia.versions")

        assert "580.178.04" in finding["message"] and "580.200.01" in finding["message"]
        assert "reboot" in finding["fix"]["needs"]
