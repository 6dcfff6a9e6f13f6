"""Tests whether a unit, as written, is permitted to open its device. All hosts are constructed."""

import shlex

import pytest

from hosts.written import KEEP, LINK, audit, save, troubles, unit

DEVICE = f"AddDevice={LINK}"
CLOSED = {"access.node": ("fail", 3)}


@pytest.mark.parametrize("lines, expected", [
    ([KEEP], {}),
    (["GroupAdd=keep-groups", "User=1000:1000"], {}),
    (["Annotation=run.oci.keep_original_groups=1"], {}),
    (["PodmanArgs=--annotation run.oci.keep_original_groups=yes", "GroupAdd=audio"], {}),
    (["Annotation=run.oci.keep_original_groups=0"], CLOSED),
    ([KEEP, "GroupAdd=keep-groups"], {"unit.groups": ("fail", 4)}),
    ([], CLOSED),
    (["User=1000:1000"], CLOSED),
    (["UserNS=keep-id"], CLOSED),
    (["GroupAdd=render"], {**CLOSED, "unit.groups": ("warn", 4)}),
    (["GroupAdd=992"], {**CLOSED, "unit.groups": ("warn", 4)}),
    (['GroupAdd="keep-groups"'], {**CLOSED, "unit.groups": ("fail", 4)}),
    ([KEEP, "GroupAdd=video"], {"unit.groups": ("fail", 5)}),
    (["[Service]", "SupplementaryGroups=render"], {**CLOSED, "unit.groups": ("warn", 5)}),
    ([KEEP, "[Service]", "SupplementaryGroups=video"], {"unit.groups": ("fail", 6)}),
    ([KEEP, "GlobalArgs=--runtime=runc"], {"access.runtime": ("fail", 3)}),
])
def test_a_node_of_the_render_group(linked, lines, expected):
    assert troubles(audit(linked, unit(DEVICE, *lines))) == expected


@pytest.mark.parametrize("lines, status", [
    ([], "pass"),
    (["UserNS=keep-id"], "pass"),
    (["UserNS=keep-id:uid=70,gid=70", "User=70", "Group=70"], "pass"),
    (["UserNS=keep-id", "User=%U"], "pass"),
    (["UserNS=keep-id", "User=0"], "fail"),
    (["User=1234:1234"], "fail"),
    (["PodmanArgs=-u 1234", KEEP], "fail"),
    (["UserNS=auto"], "fail"),
    (["UIDMap=0:1:1000"], "unknown"),
])
def test_a_node_with_an_acl_for_the_account(linked, lines, status):
    linked.user("tts")
    linked.igpu.render.set(acl=["user:tts:rw"])

    assert audit(linked, unit(DEVICE, *lines)).status("access.node") == status


@pytest.mark.parametrize("podman, line", [("5.4.2", "GroupAdd=keep-groups"),
                                          ("4.9.3", "PodmanArgs=--group-add=keep-groups")])
def test_each_fix_opens_the_node(linked, podman, line):
    linked.podman(podman)
    finding = audit(linked, unit(DEVICE)).rule("access.node")

    assert finding["fix"]["line"] == line
    assert troubles(audit(linked, unit(DEVICE, line))) == {}

    save(linked, "99-acl.rules", shlex.split(finding["alternatives"][0]["commands"][0])[1] + "\n")
    report = audit(linked, unit(DEVICE))
    assert troubles(report) == {}
    assert "once 99-acl.rules is installed" in report.rule("access.node")["message"]


def test_keep_groups_needs_crun_and_a_fresh_manager(linked):
    linked.podman(runtime="runc")
    assert troubles(audit(linked, unit(DEVICE, KEEP))) == {"access.runtime": ("fail", 3)}

    linked.podman()
    linked.user("tts", groups=["render"], manager_groups=[])
    assert troubles(audit(linked, unit(DEVICE, KEEP))) == {"access.manager-groups": ("fail", 3)}


def test_selinux_counts_unless_the_unit_leaves_it(linked):
    linked.selinux(container_use_devices=False)

    assert troubles(audit(linked, unit(DEVICE, KEEP))) == {"access.selinux": ("fail", 3)}
    assert troubles(audit(linked, unit(DEVICE, KEEP, "SecurityLabelDisable=true"))) == {}


@pytest.mark.parametrize("line, user, status", [
    ("", "root", "pass"),
    ("UserNS=auto", "root", "fail"),
    ("Volume=/dev/kfd:/dev/kfd", "root", "fail"),
    ("", "tts", "fail"),
    ("PodmanArgs=--ipc=host", "tts", None),
    ("PodmanArgs=--pid host", "tts", None),
])
def test_selinux_stops_only_a_node_that_keeps_the_hosts_label(linked, line, user, status):
    linked.selinux(container_use_devices=False, container_use_dri_devices=True)
    content = unit(DEVICE, KEEP, line, "" if "kfd" in line else "AddDevice=/dev/kfd")

    assert audit(linked, content, "--backend", "hip", user=user).status("access.selinux") == status


def test_containers_conf_can_turn_labels_off(linked):
    linked.selinux(container_use_devices=False)
    linked.write("/etc/containers/containers.conf", "[containers]\nlabel = false\n")

    assert troubles(audit(linked, unit(DEVICE, KEEP))) == {}


def test_a_closed_node_is_told_at_its_own_line(linked):
    linked.kfd.set(mode=0o600)
    report = audit(linked, unit(DEVICE, KEEP, "AddDevice=/dev/kfd"), "--backend", "hip")

    assert troubles(report) == {"access.node": ("fail", 5)}


def test_a_known_image_runs_as_its_own_user(linked):
    def rootful(*lines):
        content = unit(DEVICE, "AddDevice=/dev/kfd", *lines,
                       image="ghcr.io/remsky/kokoro-fastapi-rocm")
        found = troubles(audit(linked, content, user="root"))
        return {rule: found[rule] for rule in found if rule.startswith("access.")}

    assert list(rootful()) == ["access.node"] and rootful()["access.node"][0] == "fail"
    assert rootful("GroupAdd=992") == rootful("User=0") == {}


@pytest.mark.parametrize("lines, expected", [
    ([], {}),
    (["User=1000"], CLOSED),
    (["User=1000:992"], {}),
    (["User=1000", "GroupAdd=992"], {}),
    (["User=1000", "GroupAdd=render"], {"access.node": ("unknown", 5)}),
])
def test_a_rootful_unit(linked, lines, expected):
    assert troubles(audit(linked, unit(DEVICE, *lines), user="root")) == expected


def test_a_rootful_mount_is_no_device(linked):
    content = unit(f"Volume={LINK}:/dev/dri/renderD129")

    assert troubles(audit(linked, content, user="root")) == {"unit.path": ("warn", 3)}
