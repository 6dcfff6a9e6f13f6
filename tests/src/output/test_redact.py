import json

import pytest

from hosts import Census, GiB, Host, Report, run

from hosts import machines


def replay(census, *args):
    report = Report(run("check", "--json", "--census", "-", *args, input=json.dumps(census)))
    return (report["verdict"], report["plan"]["device"], report["plan"]["headroom_bytes"],
            [(f["rule"], f["status"], f["device"]) for f in report["findings"]])


def redact(census):
    return Census(run("census", "--redact", "--census", "-", input=json.dumps(census)))


def test_nothing_private_is_left(host):
    host.write("/proc/sys/kernel/hostname", "zanzibar.corp.example\n")
    host.write("/proc/sys/kernel/osrelease", "7.0.0-zanzibar\n")
    gpu, card = host.amdgpu(), host.nvidia()
    gpu.vulkan()
    gpu.render.set(group="skunkworks", links=["/dev/mallory_voice_gpu"])
    card.uuid = card.nvml["uuid"] = "GPU-5ecbe7aa-dead-beef-cafe-0123456789ab"
    host.cdi(card)
    host.user("mallory", groups=["skunkworks"])
    host.user("trent")
    host.vulkan_driver("own.json", fault="refuse", directory="/home/peggy/icd")
    host.process("takeover-bid", user="trent", unit="merger.service", container=True).open(gpu)
    host.process("payroll", user="mallory", unit="salaries.service").open(gpu, gtt=GiB)
    machines.deploy(host, gpu, user="mallory", unit="mallory-voice")
    machines.engine(host, user="mallory", unit="mallory-voice").open(gpu, gtt=GiB)
    machines.deploy(host, gpu, user="trent")
    args = ("--user", "mallory", "--lock", host.write("/home/mallory/payroll.lock", ""))
    env = {"VK_ADD_DRIVER_FILES": "/home/peggy/icd/own.json"}

    plain = host.census(*args, env=env)
    result = host.run("census", "--redact", *args, env=env)

    container = next(t["container"] for t in plain.device(gpu)["tenants"] if t["container"])
    for word in ("zanzibar", "corp.example", "skunkworks", "mallory", "trent", "peggy", "takeover",
                 "merger", "payroll", "salaries", "5ecbe7aa", "0123456789ab", container):
        assert word in json.dumps(plain)
        assert word not in result.stdout
    redacted = Census(result)
    unit = redacted["deployments"][0]["unit"]
    assert redacted["redacted"] is True
    assert redacted.device(gpu)["memory"] == plain.device(gpu)["memory"]
    assert replay(redacted, "--device", "nvidia") == replay(plain, "--device", "nvidia")
    assert (replay(redacted, "--device", "igpu", "--unit", unit)
            == replay(plain, "--device", "igpu", "--unit", "mallory-voice"))


@pytest.mark.parametrize("machine", machines.ALL)
def test_it_replays_to_the_same_findings(tmp_path, machine):
    host = machine(tmp_path)
    plain = host.census(*(["--user", "tts"] if "tts" in host.accounts else []))
    redacted = redact(plain)

    for args in ([], *(["--device", device["id"]] for device in plain["devices"])):
        assert replay(redacted, *args) == replay(plain, *args)


@pytest.mark.parametrize("name", ["nvidia", "amdgpu", "gpu", "dri", "user", "radeon", "0"])
def test_a_name_that_is_also_a_technical_word_breaks_nothing(tmp_path, name):
    host = Host(tmp_path)
    host.write("/proc/sys/kernel/hostname", f"{name}\n")
    account = name if name != "0" else "tts"
    gpu, card = host.amdgpu(), host.nvidia()
    gpu.vulkan()
    host.podman()
    host.cdi(card)
    host.user(account, groups=["render"], manager_groups=[])
    host.process(name, user=account, unit=f"{name}.service").open(gpu, gtt=GiB)
    plain = host.census("--user", account)
    redacted = redact(plain)

    assert (redacted["host"]["name"], redacted["service"]["user"]) == ("host1", "user1")
    assert redacted["cdi"][0]["kind"] == "nvidia.com/gpu"
    for device in ("igpu", "dgpu"):
        assert replay(redacted, "--device", device) == replay(plain, "--device", device)


def test_other_formats_are_redacted_too(reference):
    for form in ("text", "prometheus"):
        output = reference.run("census", "--redact", "--format", form).stdout
        assert "gfx1151" in output and "llm.service" not in output


def test_a_name_is_hidden_in_any_case_and_inside_a_word(host):
    host.write("/proc/sys/kernel/hostname", "voicebox\n")
    host.user("marlene")
    locks = [host.write(f"/srv/{folder}/a.lock", "")
             for folder in ("Marlene", "marlenes-tools", "voicebox2", "myVOICEBOX", "shared")]
    printed = host.run("census", "--redact", "--user", "marlene",
                       *(word for lock in locks for word in ("--lock", lock))).stdout

    assert "marlene" not in printed.lower() and "voicebox" not in printed.lower()
    assert "/srv/shared/a.lock" in printed and "/srv/user1s-tools/a.lock" in printed
