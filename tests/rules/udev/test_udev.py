"""Tests audit of udev rules that affect GPU and NPU device nodes. All hosts are constructed."""

import pytest

import rigs

from hosts.written import KEEP, add_link, audit, remarks, save, troubles, unit

IGPU = 'SUBSYSTEM=="drm", KERNEL=="renderD*", KERNELS=="0000:c5:00.0"'
DGPU = IGPU.replace("c5:", "01:")
LINK = 'SYMLINK+="tts_gpu"'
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
    (f'{IGPU}, MODE="0666"', {"udev.world": "advice"}),
    ('KERNEL=="kfd|fuse", \\\n  MODE:="666"', {"udev.world": "advice"}),
    ('SUBSYSTEM=="drm", ATTRS{vendor}=="0x1002", ATTRS{class}=="0x03*", MODE="0666"',
     {"udev.world": "advice"}),
    ('SUBSYSTEM=="drm", ATTRS{vendor}=="0x8086", MODE="0666"', {}),
    ('SUBSYSTEM=="usb", MODE="0666"', {}),
    ('ATTRS{idVendor}=="1234", MODE="0666"', {}),
    ('SUBSYSTEM=="sound", KERNEL=="card1", MODE="0666"', {}),
    ('SUBSYSTEM!="tty", GOTO="end"\nMODE="0666"\nLABEL="end"', {}),
    (f'ACTION=="remove", {IGPU}, RUN+="/bin/true"', {}),
    (f'ACTION=="change", {IGPU}, GROUP="video"', {"udev.match": "warn"}),
    ('ACTION=="change", KERNEL=="card0", SUBSYSTEM=="drm", RUN+="/usr/bin/hotplug"', {}),
    ('KERNEL=="card1", ATTR{device/power_dpm_force_performance_level}="high"', {}),
    ('KERNEL=="card7", ATTR{device/power_dpm_force_performance_level}="high"', {}),
    ("\n".join(f'KERNEL=="renderD{n}", GROUP="video"' for n in (128, 129, 130)), {}),
])
def test_what_a_rule_matches(reference, rule, expected):
    report = rules(reference, rule)

    assert remarks(report) == {name: (status, 2) for name, status in expected.items()}
    for name in expected:
        line = report.rule(name)["fix"].get("line")
        assert not line or remarks(rules(reference, line)) == {}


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


def test_an_early_acl_on_a_node_that_no_seat_uses_is_only_advice(reference):
    reference.igpu.render.set(tags=[])

    assert remarks(rules(reference, f"{IGPU}, {ACL}", name="72-gpu.rules")) == {
        "udev.order": ("advice", 2)}


@pytest.mark.parametrize("lines, line", [
    ([f"{IGPU}, {LINK}", f"{DGPU}, {LINK}"], 3),
    ([f'SUBSYSTEM=="drm", KERNEL=="renderD*", {LINK}'], 2),
    ([f'SUBSYSTEM=="drm", KERNELS=="0000:c5:00.0", {LINK}'], 2),  # also matches the card node
    ([f'{IGPU}, SYMLINK+="a tts_gpu"', f'{DGPU}, SYMLINK+="tts_gpu b"'], 3),
    ([f"{IGPU}, {LINK}", f'{DGPU}, SYMLINK+="llm_gpu"'], None),
    ([f"{IGPU}, {LINK}", f"{IGPU}, {LINK}"], None),
    ([f'KERNEL=="accel*", {LINK}'], None),
    (['KERNEL=="renderD*", SYMLINK+="gpu/%k"'], None),
    ([f'KERNEL=="renderD*", {LINK}', f'{IGPU}, OPTIONS+="link_priority=10"'], None),
    ([f'KERNEL=="renderD*", {LINK}', f'{DGPU}, SYMLINK="llm_gpu"'], None),
])
def test_a_link_leads_to_one_node(reference, lines, line):
    assert troubles(rules(reference, *lines)) == ({"udev.link": ("fail", line)} if line else {})


def test_a_shared_link_stays_with_the_device_that_is_meant(reference):
    meant = ["--device", "igpu"]
    wildcard = rules(reference, f'KERNEL=="renderD*", {LINK}', args=meant)

    assert wildcard.rule("udev.link")["fix"]["line"] == f"{IGPU}, {LINK}"
    assert troubles(rules(reference, f"{DGPU}, {LINK}", f"{IGPU}, {LINK}", args=meant)) == {
        "udev.link": ("fail", 2)}


@pytest.mark.parametrize("other, args, status", [
    ("b/98-llm.rules", [], "fail"), ("b/98-llm.rules", ["--device", "igpu"], "fail"),
    ("b/99-gpu.rules", [], None)])
def test_two_files_clash_unless_one_replaces_the_other(reference, other, args, status):
    first = save(reference, other, f"{DGPU}, {LINK}\n")
    second = save(reference, "a/99-gpu.rules", f"{IGPU}, {LINK}\n")

    assert reference.report("audit", first, second, *args, user="tts").status("udev.link") == status


def test_a_unit_fails_on_a_link_that_the_rules_beside_it_give_to_two_gpus(reference):
    save(reference, "99-gpu.rules", f'KERNEL=="renderD*", {LINK}\n')

    assert audit(reference, unit(KEEP, "AddDevice=/dev/tts_gpu")).status("udev.link") == "fail"


def test_a_unit_fails_on_an_installed_link_that_two_gpus_claim(host):
    first, second = host.amdgpu(), host.amdgpu_discrete()
    host.podman()
    add_link(first, "/dev/tts_gpu")
    assert audit(host, unit("AddDevice=/dev/tts_gpu"), user="root").status("udev.link") is None

    add_link(second, "/dev/tts_gpu")
    assert audit(host, unit("AddDevice=/dev/tts_gpu"), user="root").status("udev.link") == "fail"
