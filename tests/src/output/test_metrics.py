import json
import re

import jsonschema
import pytest

import rigs
from hosts import SOURCE, GiB, MiB, run
from hosts.results import validator

from hosts import machines


def metrics(host, command="census", *args):
    result = host.run(command, "--format", "prometheus", *args)
    assert result.returncode in (0, 1), result.stderr
    return result.stdout


def values(text, name, **labels):
    """Return the values of the samples of a metric that have the given labels."""
    found = re.findall(rf"^tts_preflight_{name}(?:{{(.*)}})? (\S+)$", text, re.MULTILINE)
    return [float(value) for have, value in found
            if all(f'{key}="{wanted}"' in have for key, wanted in labels.items())]


@pytest.mark.parametrize("machine", machines.ALL)
def test_promtool_accepts_them(tmp_path, machine):
    host = machine(tmp_path)
    text = metrics(host) + metrics(host, "check")
    series = [line.rsplit(" ", 1)[0] for line in text.splitlines() if not line.startswith("#")]
    result = rigs.run_in(rigs.path("prometheus"), ["promtool", "check", "metrics"], input=text)

    assert (result.returncode, result.stdout + result.stderr) == (0, "")
    assert len(series) == len(set(series))
    assert "\033" not in text
    manual = (SOURCE / "man/tts-preflight-metrics.7.scd").read_text()
    for family in re.findall(r"^# TYPE tts_preflight_(\S+)", text, re.MULTILINE):
        assert f"*{family}*" in manual


def test_the_reference_figures(reference):
    text, igpu = metrics(reference), {"device": reference.igpu.id}

    assert values(text, "device_headroom_bytes", **igpu) == [19282 * MiB]
    assert values(text, "device_headroom_info", limited_by="host-ram", **igpu) == [1]
    assert values(text, "device_memory_used_bytes", pool="gtt", **igpu) == [18523 * MiB]
    assert [round(size / GiB, 2) for size in values(text, "vulkan_heap_budget_bytes", **igpu)] == [
        32.58, 65.16]
    assert values(text, "npu_contexts_limit", device=reference.npu.id) == [16]
    assert values(text, "probe_success", probe="vulkan") == [1]


def test_tenants_are_summed_by_unit_and_never_named_by_pid(reference):
    gpu = reference.igpu
    reference.process("worker", user="tts", unit="llm.service").open(gpu, gtt=600 * MiB)
    reference.process("llama-server", unit="llm.service").open(gpu, gtt=MiB)
    reference.process("firefox", user="tts", unit="app-firefox-4242.scope").open(gpu, gtt=2 * MiB)
    text = metrics(reference)

    def held(**labels):
        return values(text, "tenant_memory_bytes", pool="gtt", **labels)

    assert held(unit="llm.service", uid=1500) == [19000 * MiB]
    assert held(unit="llm.service", uid=0) == [MiB]
    assert held(unit="other") == [2 * MiB]
    assert values(text, "tenant_processes", unit="llm.service", uid=1500) == [2]
    assert "firefox" not in text


def test_unknown_values_are_left_out(tmp_path):
    text = metrics(machines.troubled(tmp_path))

    assert len(values(text, "device_info")) == 3
    assert values(text, "host_memory_available_bytes") == []
    assert values(text, "device_headroom_bytes") == []
    assert values(text, "device_memory_size_bytes", device="0000:01:00.0") == []
    assert values(text, "probe_success", probe="vulkan") == [0]
    assert values(text, "probe_success", probe="xdna") == []


def test_a_stopped_unit_is_zero(reference):
    machines.deploy(reference, reference.igpu)
    unit = {"unit": "tts-engine.service", "user": "tts", "device": reference.igpu.id}

    assert values(metrics(reference), "unit_on_device", **unit) == [0]
    machines.engine(reference).open(reference.igpu, gtt=GiB)
    assert values(metrics(reference), "unit_on_device", **unit) == [1]


def test_a_check_gives_the_worst_status_of_each_rule(reference):
    args = ("--user", "tts", "--device", "igpu", "--backend", "hip", "--engine", "generic")
    reference.igpu.render.set(mode=0o666)
    reference.kfd.set(mode=0o600)
    text = metrics(reference, "check", *args, "--need", "4GiB")

    assert {f["status"] for f in reference.check(*args).all("access.node")} == {"pass", "fail"}
    assert values(text, "rule_status", rule="access.node") == [1]
    assert values(text, "rule_status", rule="access.node", status="fail") == [1]
    assert values(text, "check_ready", unit="tts-engine.service", user="tts") == [0]
    assert values(text, "check_need_bytes") == [4 * GiB]


def test_a_saved_census_keeps_its_time_and_gives_no_series_twice(reference):
    census = reference.census()
    census.update(time=1234567890, devices=census["devices"] * 2)
    text = run("census", "--census", "-", "--format", "prometheus", input=json.dumps(census)).stdout

    assert values(text, "census_timestamp_seconds") == [1234567890]
    assert values(text, "device_headroom_bytes", device=reference.igpu.id) == [19282 * MiB]


def test_the_alert_rules_pass_their_unit_tests():
    argv = ["promtool", "test", "rules", SOURCE / "contrib/alerts.test.yml"]
    result = rigs.run_in(rigs.path("prometheus"), argv, binds=[SOURCE / "contrib"])
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_schemas_are_valid_and_refuse_a_retyped_member(reference):
    census, report = reference.census(), reference.check()
    census["devices"][0]["memory"]["vram_used_bytes"] = "1 GiB"
    report["findings"][0]["status"] = "fine"

    for document in (census, report):
        validator(document.schema).check_schema(validator(document.schema).schema)
        with pytest.raises(jsonschema.ValidationError):
            validator(document.schema).validate(document)
