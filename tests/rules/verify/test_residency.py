"""Tests how verify determines which device a constructed engine process works on."""

import itertools
import time

import pytest

from hosts import GiB, MiB, wait_until

from .engines import (ELSEWHERE, IDLE, ON_CPU, STOPPED, UNSEEN, WORKING, cpu_work, device_work,
                      meanwhile, outcome, speak, undisturbed, watch)
from .servers import Speaker


@pytest.fixture
def engine(reference):
    return reference.process("tts-server", user="tts", unit="tts-engine.service", container=True)


def message(report):
    return report.rule("verify.residency")["message"]


def test_engine_time_is_proof_and_the_warm_up_is_not_counted(reference, engine):
    doing = [device_work(engine, reference.igpu), cpu_work(engine, 0.5)]
    report = speak(reference, engine, "--device", "igpu", doing=doing)
    finding = report.rule("verify.residency")

    assert outcome(report) == WORKING and report["verdict"] == "ready"
    assert finding["device"] == report["plan"]["device"] == reference.igpu.id
    assert [finding["evidence"][key] for key in ("engine_ns", "memory_bytes", "cpu_seconds")] == [
        400_000_000, 2 * GiB, 1.0]
    assert "400 ms of engine time, 2.0 GiB of device memory, 1.0 s of CPU time" in message(report)


@pytest.mark.parametrize("driver, figure", [("i915", "engine_ns"), ("xe", "engine_cycles")])
def test_intel_gpus(host, driver, figure):
    gpu, process = host.intel_gpu(driver=driver), host.process("tts-server")
    report = speak(host, process, doing=[device_work(process, gpu)])

    assert outcome(report) == WORKING
    assert report.rule("verify.residency")["evidence"][figure] == 400_000_000
    assert outcome(watch(host, process)) == IDLE
    assert outcome(speak(host, process)) == ON_CPU


def test_with_no_device_named_any_will_do_and_none_is_guessed(reference, engine):
    report = speak(reference, engine, doing=[device_work(engine, reference.igpu)])

    assert outcome(report) == WORKING
    assert (report.rule("verify.residency")["device"], report["plan"]["device"]) == (
        reference.igpu.id, None)


def test_a_healthy_service_that_holds_the_gpu_and_speaks_on_the_cpu(reference, engine):
    engine.open(reference.igpu, gtt=12 * MiB, engine_ns=7_000_000_000)
    report = speak(reference, engine, "--device", "igpu", doing=[cpu_work(engine)])

    assert outcome(report) == ON_CPU and report["verdict"] == "not-ready"
    assert report.status("verify.speech") == "pass"
    assert "gave it no work" in message(report) and "10.0 s of CPU time" in message(report)


def test_a_token_of_gpu_time_beside_much_cpu_time_is_no_proof(reference, engine):
    doing = [device_work(engine, reference.igpu, nanoseconds=1_000_000), cpu_work(engine, 25)]
    report = speak(reference, engine, "--device", "igpu", doing=doing)

    assert outcome(report) == ON_CPU and "only 2 ms of engine time" in message(report)


def after(calls, step):
    """Return a function that does nothing for the first `calls` calls, and then calls `step`.

    This simulates a coarse counter that does not advance during the warm-up and the timed runs.
    """
    numbers = itertools.count()
    return lambda: next(numbers) >= calls and step()


def test_an_engine_that_is_quicker_than_a_cpu_tick_is_kept_speaking(reference, engine):
    report = speak(reference, engine, "--backend", "cpu", doing=[after(3, cpu_work(engine, 0.01))])

    assert outcome(report) == WORKING
    assert report.rule("verify.speech")["evidence"]["runs"] == 2


def test_an_engine_that_is_quicker_than_nvml_is_kept_speaking(reference, engine):
    engine.open(reference.dgpu)
    tenant = reference.dgpu.tenant(engine, vram=GiB)
    assert outcome(speak(reference, engine, "--device", "nvidia")) == ON_CPU

    # The mock reads its settings when monitoring starts, so only the second monitoring period sees
    # this change.
    def become_busy():
        tenant["busy"] = 30
        reference.sync()

    doing = [after(1, become_busy), cpu_work(engine)]
    assert outcome(speak(reference, engine, "--device", "nvidia", doing=doing)) == WORKING


@pytest.mark.parametrize("cpu_seconds", [0.4, 0.01])
def test_a_quick_engine_is_not_proven_by_a_drivers_housekeeping(reference, engine, cpu_seconds):
    doing = [device_work(engine, reference.igpu, nanoseconds=1000), cpu_work(engine, cpu_seconds),
             lambda: time.sleep(0.1)]

    assert outcome(speak(reference, engine, "--device", "igpu", doing=doing)) == ON_CPU


def test_a_failure_while_it_is_kept_speaking_is_reported(reference, engine):
    with Speaker("generic", lambda n: "busy" if n > 1 else None) as server:
        report = reference.report("verify", "--pid", engine.pid, "--url", server.url, "--runs", 1,
                                  "--engine", "generic", "--backend", "cpu")

    assert report.rule("verify.speech")["message"].startswith("1 of 2: the server answered 503")
    assert outcome(report) == (1, "unknown", "idle") and len(server.posts()) == 3


def test_the_neighbors_work_is_not_the_engines(reference, engine):
    engine.open(reference.igpu, gtt=2 * GiB)
    with meanwhile(device_work(reference.llm, reference.igpu)):
        assert outcome(watch(reference, engine, "--device", "igpu")) == IDLE


def test_watching_alone(reference, engine):
    assert outcome(watch(reference, engine)) == ON_CPU
    work = device_work(engine, reference.igpu)
    idle = watch(reference, engine)
    assert outcome(idle) == IDLE and "loaded but idle" in message(idle)
    assert (idle["verdict"], idle["proven"]) == ("not-ready", False)
    with meanwhile(cpu_work(engine)):
        assert outcome(watch(reference, engine)) == ON_CPU
    with meanwhile(work):
        assert outcome(watch(reference, engine)) == WORKING


def test_the_wrong_card(reference, engine):
    engine.open(reference.igpu, gtt=2 * MiB)
    engine.open(reference.dgpu)
    tenant = reference.dgpu.tenant(engine, vram=4 * GiB, busy=60)
    report = watch(reference, engine, "--device", "igpu")

    assert outcome(report) == ELSEWHERE
    assert "works on NVIDIA GeForce RTX 3090, not on AMD" in message(report)
    assert outcome(watch(reference, engine, "--backend", "hip")) == ELSEWHERE
    assert outcome(watch(reference, engine, "--backend", "cuda")) == WORKING
    tenant["busy"] = 0
    assert outcome(watch(reference, engine, "--device", "igpu")) == ELSEWHERE


def test_work_on_a_second_device_warns(reference, engine):
    reference.dgpu.tenant(engine, vram=GiB, busy=60)
    report = speak(reference, engine, "--device", "igpu",
                   doing=[device_work(engine, reference.igpu)])

    assert [f["status"] for f in report.all("verify.residency")] == ["pass", "warn"]


def test_the_cpu_when_it_was_asked_for(reference, engine):
    meant = speak(reference, engine, "--backend", "cpu", doing=[cpu_work(engine)])
    assert outcome(meant) == WORKING
    assert outcome(watch(reference, engine, "--backend", "cpu")) == IDLE
    doing = [device_work(engine, reference.igpu)]
    assert outcome(speak(reference, engine, "--backend", "cpu", doing=doing)) == ELSEWHERE


def test_a_child_that_starts_with_the_synthesis_counts(reference, engine):
    def fork():
        worker = reference.process("worker", parent=engine.pid)
        worker.open(reference.igpu, gtt=GiB, engine_ns=10**8)

    assert outcome(speak(reference, engine, "--device", "igpu", doing=[fork])) == WORKING


def test_nvidia(reference, engine):
    engine.open(reference.dgpu)
    reference.dgpu.tenant(reference.llm, vram=8 * GiB, busy=99)
    assert outcome(watch(reference, engine, "--device", "nvidia")) == ON_CPU
    tenant = reference.dgpu.tenant(engine, vram=3 * GiB)
    assert outcome(watch(reference, engine, "--device", "nvidia")) == IDLE
    tenant["busy"] = 41
    report = watch(reference, engine, "--device", "nvidia")
    assert outcome(report) == WORKING and "41% busy, 3.0 GiB of device memory" in message(report)
    reference.dgpu.nvml["no_utilization"] = True
    assert outcome(watch(reference, engine, "--device", "nvidia")) == UNSEEN


def test_nvidia_pids_of_another_namespace_are_no_failure(reference, engine):
    engine.open(reference.dgpu)
    reference.dgpu.tenant(4190000, vram=3 * GiB, busy=90)
    report = watch(reference, engine, "--device", "nvidia")

    assert outcome(report) == UNSEEN and "PID namespace" in message(report)


@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_a_broken_nvml_costs_only_what_it_would_have_told(reference, engine, fault):
    engine.open(reference.dgpu)
    reference.nvml(fault=fault)
    report = watch(reference, engine, "--device", "nvidia", "--timeout", 1)

    assert outcome(report) == UNSEEN and "NVML" in message(report)
    with meanwhile(device_work(engine, reference.igpu)):
        assert outcome(watch(reference, engine, "--device", "igpu", "--timeout", 1)) == WORKING


def test_sleeping_devices_are_left_asleep(reference, engine):
    reference.dgpu.sleep()
    reference.npu.sleep()

    assert outcome(speak(reference, engine, doing=[device_work(engine, reference.igpu)])) == WORKING
    assert reference.log("nvml") + reference.log("xdna") == []


def test_the_reference_npu_that_is_opened_and_never_used(reference, engine):
    engine.open(reference.npu)
    report = speak(reference, engine, "--device", "npu", engine="neutts-ryzenai",
                   doing=[cpu_work(engine)])

    assert outcome(report) == ON_CPU and "loaded nothing onto it" in message(report)
    assert report.status("verify.speech") == "pass"
    assert outcome(watch(reference, engine, "--device", "npu")) == ON_CPU
    assert reference.log("kernel-error") == []


def test_xdna_completions(reference, engine):
    engine.open(reference.npu)
    reference.npu.context(reference.llm, step=9)
    context = reference.npu.context(engine, completions=5000)

    assert outcome(watch(reference, engine, "--device", "npu")) == IDLE
    assert outcome(speak(reference, engine, "--device", "npu")) == ON_CPU
    context["step"] = 3
    report = speak(reference, engine, "--device", "npu")
    assert outcome(report) == WORKING and "commands completed" in message(report)


def test_xdna_engine_time_of_the_vendors_driver(host):
    npu, process = host.xdna(level=(0, 16), vendor=True), host.process("python3")

    assert outcome(speak(host, process, doing=[device_work(process, npu)])) == WORKING


def rising(device, attribute, step):
    values = itertools.count(step, step)
    device.write(attribute, 0)
    return lambda: device.write(attribute, next(values))


def test_mem_usage_speaks_for_the_npus_only_holder(reference, engine):
    engine.open(reference.npu)
    doing = [rising(reference.npu, "mem_usage", 100 * MiB)]
    report = speak(reference, engine, "--device", "npu", doing=doing)

    assert outcome(report) == WORKING and "mem_usage rose by 200" in message(report)
    reference.llm.open(reference.npu)
    assert outcome(speak(reference, engine, "--device", "npu", doing=doing)) == ON_CPU


def test_intel_npu(host):
    npu, process = host.intel_npu(), host.process("tts-server")
    process.open(npu, gtt=GiB)
    doing = [rising(npu, "npu_busy_time_us", 50_000)]

    assert outcome(speak(host, process)) == ON_CPU
    assert outcome(speak(host, process, doing=doing)) == WORKING
    host.process("camera").open(npu)
    assert outcome(speak(host, process, doing=doing)) == UNSEEN


def test_rocm_work_is_not_in_fdinfo(reference, engine):
    engine.open(reference.igpu, gtt=4 * GiB)
    engine.open(reference.kfd)
    report = speak(reference, engine, "--device", "igpu", doing=[cpu_work(engine)])

    assert outcome(report) == UNSEEN and "/dev/kfd" in message(report)


def test_a_driver_without_counters(host):
    gpu = host.pci("0000:00:05.0", "1af4:1050", "virtio-pci").add_drm("virtio_gpu")
    process = host.process("tts-server")
    process.open(gpu)

    assert outcome(speak(host, process)) == UNSEEN


def test_another_accounts_process(reference, engine):
    reference.user("guest")
    doing = [device_work(engine, reference.igpu)]
    report = speak(reference, engine, "--device", "igpu", doing=doing, user="guest")

    assert outcome(report) == UNSEEN
    assert report.rule("verify.residency")["fix"]["needs"] == ["root"]
    assert outcome(speak(reference, engine, "--device", "igpu", doing=doing, user="tts")) == WORKING


def test_an_engine_that_ends(reference, engine):
    with reference.popen("verify", "--pid", engine.pid, "--window", 4) as process:
        wait_until(lambda: "watching" in process.stderr.readline())
        engine.exit()
        assert "exited during verification" in process.stdout.read()
        assert process.wait() == STOPPED[0]


def test_a_device_that_is_not_there(reference, engine):
    report = watch(reference, engine, "--device", "0000:09:00.0")

    assert report.returncode == 1 and "0000:c5:00.0" in message(report)


def test_a_saved_census_proves_nothing(reference, engine, tmp_path):
    (tmp_path / "census.json").write_text(reference.run("census", "--json").stdout)

    assert outcome(watch(reference, engine, "--census", "census.json")) == UNSEEN


def test_text_shows_the_figures_of_a_pass(reference, engine):
    work = device_work(engine, reference.igpu)
    idle = reference.run("verify", "--pid", engine.pid, "--window", 0.3)
    with meanwhile(work):
        busy = undisturbed(
            lambda window: reference.run("verify", "--pid", engine.pid, "--window", window))

    assert idle.stdout.splitlines()[-1].startswith("Not proven")
    assert "of device memory" in busy.stdout
    assert "\nProven: " in busy.stdout


@pytest.mark.parametrize("on_gpu, expected", [(True, (0, "pass")), (False, (1, "fail")),
                                              (None, (3, "unknown"))])
def test_both_processes_of_orpheus(reference, on_gpu, expected):
    decoder, model = reference.process("uvicorn"), reference.process("llama-server")
    doing = [device_work(decoder, reference.igpu),
             device_work(model, reference.igpu) if on_gpu else cpu_work(model)]
    named = [] if on_gpu is None else ["--companion", model.pid]
    report = speak(reference, decoder, *named, doing=doing, engine="orpheus")

    assert report.status("verify.residency") == "pass"
    assert (report.returncode, report.status("verify.companion")) == expected
    assert ("runs on the CPU" in report.rule("verify.companion")["message"]) == (on_gpu is False)


@pytest.mark.parametrize("need, status, said", [
    ("1GiB", "warn", "more than the predicted 1.0 GiB"),
    ("2304MiB", "pass", "against a prediction of 2.2 GiB"),
    ("5GiB", "pass", "for texts no longer than these, --need 2304MiB is enough")])
def test_the_peak_is_shown_beside_the_prediction(reference, need, status, said):
    reference.write("/etc/containers/systemd/tts-engine.container", reference.run(
        "generate", "--print", "quadlet", "--rootful", "--device", "igpu", "--need", need).stdout)
    engine = reference.process("tts-server", unit="tts-engine.service", container=True)
    with Speaker(on_speak=device_work(engine, reference.igpu)) as server:
        finding = reference.report("verify", "--rootful", "--url", server.url, "--unit",
                                   "tts-engine", "--runs", 2).rule("verify.memory")

    assert finding["status"] == status and said in finding["message"]
    assert finding["evidence"]["peak_bytes"] == 2 * GiB
    assert status == "pass" or "--need 2304MiB" in finding["fix"]["summary"]
