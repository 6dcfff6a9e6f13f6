"""udev rules that touch the accelerators' nodes. All hosts are constructed."""

import pytest

import rigs

from hosts.written import KEEP, audit, save, troubles, unit

IGPU = 'SUBSYSTEM=="drm", KERNEL=="renderD*", KERNELS=="0000:c5:00.0"'
ACL = 'RUN+="/usr/bin/setfacl -m u:tts:rw $devnode"'


def rules(host, *lines, name="99-gpu.rules", args=()):
    return audit(host, "\n".join(["# A comment \\", *lines, ""]), *args, name=name)


@pytest.mark.parametrize("rule, expected", [
    (f'{IGPU}, DRIVERS=="amdgpu", GROUP="render", MODE="0660"', {}),
    ('KERNEL=="renderD129", KERNELS=="0000:c5:00.0", SYMLINK+="a"', {"udev.numbered": "warn"}),
    ('KERNEL=="renderD129", GROUP="video"', {"udev.numbered": "warn"}),
    ('KERNEL=="accel0", GROUP="video"', {}),
    ('KERNEL=="renderD130", GROUP="video"', {"udev.match": "warn"}),
    ('KERNEL=="renderD*", KERNELS=="c5:00.0", SYMLINK+="a"', {"udev.match": "fail"}),
    ('SUBSYSTEM=="drm", DRIVER=="amdgpu", SYMLINK+="a"', {"udev.match": "fail"}),
    (f'{IGPU}, MODE="0666"', {"udev.world": "warn"}),
    ('KERNEL=="kfd|fuse", \\\n  MODE:="666"', {"udev.world": "warn"}),
    ('SUBSYSTEM=="drm", ATTRS{vendor}=="0x1002", ATTRS{class}=="0x03*", MODE="0666"',
     {"udev.world": "warn"}),
    ('SUBSYSTEM=="drm", ATTRS{vendor}=="0x8086", MODE="0666"', {}),
    ('SUBSYSTEM=="usb", MODE="0666"', {}),
    ('ATTRS{idVendor}=="1234", MODE="0666"', {}),
    ('SUBSYSTEM=="sound", KERNEL=="card1", MODE="0666"', {}),
    ('SUBSYSTEM!="tty", GOTO="end"\nMODE="0666"\nLABEL="end"', {}),
    (f'ACTION=="remove", {IGPU}, RUN+="/bin/true"', {}),
])
def test_what_a_rule_matches(reference, rule, expected):
    report = rules(reference, rule)

    assert troubles(report) == {name: (status, 2) for name, status in expected.items()}
    for name in expected:
        line = report.rule(name)["fix"].get("line")
        assert not line or troubles(rules(reference, line)) == {}


def test_a_number_that_is_the_other_cards_fails(reference):
    finding = rules(reference, 'KERNEL=="renderD128", SYMLINK+="a"',
                    args=["--device", "igpu"]).rule("udev.numbered")

    assert finding["status"] == "fail" and "RTX 3090" in finding["message"]
    assert finding["fix"]["line"] == f'{IGPU}, SYMLINK+="a"'


@pytest.mark.parametrize("name, setting, status", [
    ("49-gpu.rules", 'GROUP="video"', "fail"),
    ("49-gpu.rules", 'GROUP:="video"', None),
    ("49-gpu.rules", 'SYMLINK+="a"', None),
    ("51-gpu.rules", 'GROUP="video"', None),
    ("gpu.rules", 'GROUP="video"', None),
    ("72-gpu.rules", ACL, "fail"),
    ("99-gpu.rules", ACL, None),
])
def test_a_file_sorts_late_enough(reference, name, setting, status):
    reference.igpu.render.set(tags=["uaccess"])

    assert rules(reference, f"{IGPU}, {setting}", name=name).status("udev.order") == status


@pytest.mark.parametrize("rule", [
    f'{IGPU}, GROUP="video" # for speech', 'KERNEL="renderD*", GROUP="video"',
    f'{IGPU}, GROUP=="video"', f"{IGPU}, GROUP=video", f"{IGPU}, GROUP=\u201cvideo\u201d",
    f'{IGPU}, GRUOP="video"',
])
def test_what_the_real_udev_refuses_fails(reference, rule):
    assert troubles(rules(reference, rule)) == {"udev.syntax": ("fail", 2)}
    assert rigs.udevadm_verify(reference.directory / "99-gpu.rules").returncode == 1


def test_a_rule_beside_a_unit_says_where_its_link_will_lead(reference):
    def linking(address):
        save(reference, "99-gpu.rules", f'KERNEL=="renderD*", KERNELS=="{address}", SYMLINK+="g"\n')
        return troubles(audit(reference, unit(KEEP, "AddDevice=/dev/g"), "--device", "igpu"))

    assert linking("0000:c5:00.0") == {}
    assert linking("0000:01:00.0") == {"unit.device": ("fail", 4)}
    assert linking("0000:09:00.0") == {"unit.path": ("fail", 4)}


def test_an_installed_rule_that_has_not_run_makes_no_link(reference):
    path = reference.write("/etc/udev/rules.d/99-gpu.rules", f'{IGPU}, SYMLINK+="gpu_tts"\n')

    assert troubles(audit(reference, unit(KEEP, "AddDevice=/dev/gpu_tts"), path)) == {
        "unit.path": ("fail", 4)}


def test_a_rule_that_is_too_early_opens_nothing(linked):
    save(linked, "10-gpu.rules", f'{IGPU}, MODE="0666"\n')

    assert troubles(audit(linked, unit("AddDevice=/dev/gpu_tts"))) == {"access.node": ("fail", 3)}
