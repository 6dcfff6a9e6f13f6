"""Tests a service's six answers (starts, device, code, data, fits, speaks) and when it is ready."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios

import pytest

import models
from hosts import EXAMPLE, PROGRAM, SOURCE, GiB
from hosts.written import audit, save, troubles
from rules.docker.compose import NVIDIA, service

from .conftest import KOKORO, PIPER, make_host

QUESTIONS = ["starts", "device", "code", "data", "fits", "speaks"]
READY = dict.fromkeys(QUESTIONS, "yes") | {"speaks": "open"}
OTHER = "  {}:\n    image: {}\n    {}\n"


def project(host, content, *args):
    return audit(host, content, *args, name="compose.yaml", user="root")


def kokoro(host, *lines):
    return project(host, service(NVIDIA, *lines, image=KOKORO))


def line(host, text):
    return host.report("audit", "--command", text)


def test_ready_takes_five_answers(stocked):
    assert kokoro(stocked).answers() == READY
    lines = stocked.run("audit", "compose.yaml").stdout.splitlines()
    assert [text[:16].split() for text in lines[3:9]] == [
        ["?" if question == "speaks" else "ok", question] for question in QUESTIONS]
    assert lines[-1].startswith("Ready: ")


def test_an_open_question_is_no_fault_and_names_a_command(stocked):
    report = project(stocked, service(NVIDIA, image="localhost/tts"))
    said = stocked.run("audit", "compose.yaml").stdout

    assert report.answers() == dict.fromkeys(QUESTIONS, "open") | {"device": "yes"}
    assert (report.returncode, report["verdict"]) == (0, "ready")
    assert "Ready" not in said and "No fault found" in said
    assert said.count("tts-preflight ") == 1
    for answer in report["services"][0]["questions"].values():
        is_open = answer["answer"] == "open"
        assert bool(answer["settled_by"]) == is_open != bool(answer["evidence"])


def test_a_yes_comes_from_a_rule_of_its_own_question(stocked):
    rules = {rule["id"]: rule["question"]
             for rule in json.loads(stocked.run("explain", "--json").stdout)["rules"]}

    assert set(rules.values()) == set(QUESTIONS)
    for question, answer in kokoro(stocked)["services"][0]["questions"].items():
        assert answer["answer"] != "yes" or rules[answer["rule"]] == question


@pytest.mark.parametrize("row, builds", [
    ('{ "a.b", &question_data, 0, { 0 } }', True),
    ('{ "a.b", RULE_GATE, { 0 } }', False),
    ('{ "a.b", 0, { 0 } }', False),
    ('{ .id = "a.b", .flags = 0 }', False)])
def test_a_rule_without_a_question_does_not_build(tmp_path, row, builds):
    source = tmp_path / "rule.c"
    source.write_text(f'const struct rule rules[] = {{\n\t{row},\n\t{{}},\n}};\n')
    checked = subprocess.run([SOURCE / "scripts/check-rules.sh", source], capture_output=True)

    assert (checked.returncode == 0) == builds, checked.stderr


@pytest.mark.parametrize("lines, rule, question", [
    (["environment: [CUDA_VISIBLE_DEVICES=-1]"], "unit.visibility", "device"),
    (["mem_limit: 200m"], "memory.limit", "fits"),
    (["restart: unless_stopped"], "runtime.start", "starts"),
    (["entrypoint: /gone"], "runtime.start", "starts"),
    (["user: nobody-here"], "runtime.start", "starts"),
    (['ports: ["18880:8880", "18880:8881"]'], "unit.ports", "starts"),
    (['ports: ["18880:8881"]'], "engine.port", "speaks")])
def test_one_fault_answers_one_question(stocked, lines, rule, question):
    report = kokoro(stocked, *lines)

    assert troubles(report) == {rule: ("fail", 5)}
    assert report.answers() == READY | {question: "no"}


@pytest.mark.parametrize("setting", [
    "mem_limit: 8g", "restart: unless-stopped", "entrypoint: /engine", 'user: "1000"',
    'ports: ["18880:8880"]', "environment: [CUDA_VISIBLE_DEVICES=0]"])
def test_their_healthy_twins(stocked, setting):
    assert kokoro(stocked, setting).answers() == READY


@pytest.mark.parametrize("setting", ["sysctls: {a: b}", "cpuset: 0-99", "ipc: container:x"])
def test_a_setting_that_cannot_be_asked_about_leaves_the_start_open(stocked, setting):
    report = kokoro(stocked, setting)

    assert troubles(report) == {} and report.answers() == READY | {"starts": "open"}


def test_a_memory_limit_near_the_need_only_warns(stocked):
    report = kokoro(stocked, "mem_limit: 1500m")

    assert report.status("memory.limit") == "warn" and report.answers()["fits"] == "open"


@pytest.mark.parametrize("gibibytes, fits", [(2, "no"), (3.5, "no"), (6, "yes")])
def test_the_peak_has_to_fit_the_card(tmp_path, gibibytes, fits):
    host = make_host(tmp_path, vram=(int(gibibytes * GiB), 0))

    assert kokoro(host).answers()["fits"] == fits


@pytest.mark.parametrize("gibibytes, status", [(6, "fail"), (12, "pass")])
def test_engines_on_one_card_have_to_fit_together(tmp_path, gibibytes, status):
    host = make_host(tmp_path, vram=(gibibytes * GiB, 0))
    report = project(host, service(NVIDIA, image=KOKORO) + OTHER.format("b", KOKORO, NVIDIA))

    assert report.status("memory.shared") == status
    assert status == "pass" or len(report.rule("memory.shared")["services"]) == 2


def test_a_neighbor_of_unknown_size_leaves_the_fit_open(stocked):
    report = project(stocked, service(NVIDIA, image=KOKORO)
                     + OTHER.format("llm", "ollama/ollama", NVIDIA))
    speech, llm = report["services"]

    assert (speech["task"], llm["task"]) == ("tts", "llm")
    assert report.answers(speech["name"])["fits"] == "open"
    assert report.answers(llm["name"])["speaks"] == "yes"


def test_a_project_starts_as_a_whole(stocked):
    ports = 'ports: ["18880:8880"]'
    absent = project(stocked, service(NVIDIA, image=KOKORO) + OTHER.format("db", "postgres", ""))
    clash = project(stocked, service(NVIDIA, ports, image=KOKORO)
                    + OTHER.format("db", "postgres", ports))

    assert absent.answers()["starts"] == "open" and absent.returncode == 0
    assert "db takes port 18880" in clash.rule("unit.ports")["message"]


def test_a_present_image_supplies_its_variables(tmp_path):
    host = make_host(tmp_path, {"Env": ["CUDA_VISIBLE_DEVICES=-1"]})

    assert troubles(kokoro(host)) == {"unit.visibility": ("fail", 3)}
    assert kokoro(host, "environment: [CUDA_VISIBLE_DEVICES=0]").answers() == READY


def test_a_present_image_supplies_its_cuda_requirement(tmp_path):
    host = make_host(tmp_path, {"Env": ["NVIDIA_REQUIRE_CUDA=cuda>=99.0"]})

    assert "requires CUDA 99.0" in kokoro(host).rule("image.framework")["message"]


def test_an_image_for_another_processor(stocked):
    stocked.write("/.mock/images", stocked.path("/.mock/images").read_text().replace("amd", "arm"))
    report = kokoro(stocked)

    assert report.rules("fail") == {"runtime.image"} and report.answers()["code"] == "no"


def test_what_the_runtime_lacks(stocked):
    network = "networks:\n  lan: {external: true}\n"
    joined = project(stocked, service(NVIDIA, "networks: [lan]", image=KOKORO) + network)
    unpulled = project(stocked, service(NVIDIA, "pull_policy: never"))

    assert joined.rule("runtime.resources")["fix"]["commands"] == ["sudo docker network create lan"]
    assert unpulled.rules("fail") == {"runtime.image"}
    stocked.docker(running=False)
    assert kokoro(stocked).rules("fail") == {"docker.version"}


def test_compose_has_the_last_word(stocked):
    assert kokoro(stocked, "a_key_of_a_later_release: 1").rules("fail") == set()

    client = stocked.path("/usr/bin/docker")
    client.write_text(client.read_text().replace(
        "config*) exit", "config*) echo services.tts.shm_size is invalid >&2; exit 15"))
    assert troubles(kokoro(stocked, "shm_size: 2gig")) == {"runtime.definition": ("fail", 5)}


@pytest.mark.parametrize("text, named", [
    ("docker run --gpus all \\ \n  -p 1:1 {}", "a space"),
    ("docker run --gpus all \\ # the GPU\n  {}", "a space"),
    ("docker run \u2013gpus all {}", "en dash"),
    ("docker run --gpus all ^\n  {}", "^"),
    ("docker run --gpus all `\n  -p 1:1 `\n  {}", "backtick"),
    ("docker run --gpus all `\n  {}", "backtick"),
    ("docker run --gpus all Kokoro", "lower case")])
def test_a_scrap_is_not_taken_for_the_image(stocked, text, named):
    assert named in line(stocked, text.format(KOKORO)).rule("runtime.image")["message"]


def test_no_secret_reaches_the_command_line_of_a_client(stocked):
    stocked.script("/usr/bin/docker", 'echo "$*" >>/tmp/docker.calls')
    line(stocked, f"docker run -e HF_TOKEN=swordfish --label a=swordfish {KOKORO}")
    calls = stocked.path("/tmp/docker.calls").read_text()

    assert "--help" in calls and "swordfish" not in calls


def test_piper_needs_a_voice_that_is_whole(stocked):
    voice = models.piper_voice(stocked.directory / "voices")
    lines = [f"command: --voice {voice.stem}", "volumes: [./voices:/data]"]

    assert project(stocked, service(image=PIPER)).rules("fail") == {"engine.model"}
    assert project(stocked, service(*lines, image=PIPER)).answers() == READY
    voice.write_bytes(voice.read_bytes()[:-10])
    assert project(stocked, service(*lines, image=PIPER)).rules("fail") == {"model.file"}


def test_other_jobs(stocked):
    for image in ("ollama/ollama", "lscr.io/linuxserver/faster-whisper:gpu"):
        assert project(stocked, service(image=image)).status("unit.device") == "warn"
    database = project(stocked, "services:\n" + OTHER.format("db", "postgres:17", ""))
    assert (database.returncode, database["services"]) == (3, [])


def test_from_takes_the_speech_engine_and_does_not_guess(stocked):
    speaches = OTHER.format("voice", "ghcr.io/speaches-ai/speaches:latest-cpu", "")
    save(stocked, "a/compose.yaml",
         "services:\n" + OTHER.format("llm", "ollama/ollama", NVIDIA) + speaches)
    save(stocked, "b/compose.yaml", service(NVIDIA, image=KOKORO) + speaches)
    save(stocked, "c/compose.yaml", service(image=PIPER) + speaches)

    assert stocked.check("--from", "a")["plan"]["engine"] == "speaches"
    assert "using service tts" in stocked.run("check", "--from", "b").stderr
    assert "choose one of tts, voice" in stocked.run("check", "--from", "c").stderr
    assert stocked.check("--from", "b", "--service", "voice")["plan"]["engine"] == "speaches"


def test_the_lines_are_wrapped_to_the_terminal():
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
    subprocess.run([PROGRAM, "audit", "--census", EXAMPLE, "--command",
                    f"podman run --device nvidia.com/gpu=all {KOKORO}"],
                   stdout=theirs, env={**os.environ, "NO_COLOR": "1"})
    os.close(theirs)
    answers = re.findall(r"^  .*?(?=\r)", os.read(ours, 1 << 16).decode(), re.MULTILINE)
    os.close(ours)

    assert len(answers) > 6 and max(map(len, answers)) <= 60


@pytest.mark.parametrize("lines, starts", [
    ("[Service]\nRestart=always", "yes"), ("[Service]\nEnvironmentFile=/etc/gone", "open"),
    ("[Unit]\nRequires=gone.service", "open"), ("[Service]\nWorkingDirectory=/gone", "open")])
def test_systemd_has_to_start_a_quadlet_too(stocked, lines, starts):
    report = audit(stocked, f"[Container]\nImage={KOKORO}\n{lines}\n", user="root")

    assert report.answers()["starts"] == starts


@pytest.mark.parametrize("start, starts", [
    ("/usr/bin/docker run", "yes"), ("/usr/bin/docker run -it", "no"), ("/opt/docker run", "no")])
def test_a_run_line_in_a_service(stocked, start, starts):
    content = f"[Service]\nExecStart={start} --rm {KOKORO}\n"

    assert audit(stocked, content, name="tts.service", user="root").answers()["starts"] == starts


def test_two_services_cannot_share_a_name(stocked):
    name = "container_name: voice"
    report = project(stocked, service(NVIDIA, name, image=KOKORO) + OTHER.format("db", PIPER, name))

    assert report.status("unit.name") == "fail"


def test_from_is_not_ready_where_its_file_is_not(stocked):
    project(stocked, service(NVIDIA, "networks: [lan]", image=KOKORO)
            + "networks:\n  lan: {external: true}\n")
    report = stocked.check("--from", "compose.yaml")

    assert report.answers()["starts"] == "open" and report.status("runtime.resources") == "warn"


def test_a_token_that_is_taken_for_the_image_is_hidden(stocked):
    said = stocked.run("audit", "--command", f"docker run -e HF_TOKEN= Sw0rdF1sh9xQ {KOKORO}")

    assert said.returncode == 1 and "Sw0rdF1sh9xQ" not in said.stdout


def test_a_podman_that_was_never_used_is_not_run(reference):
    reference.podman(script="touch /tmp/was-run")
    reference.run("audit", "--command", f"podman run --rm --name tts {KOKORO}")

    assert not reference.path("/tmp/was-run").exists()


@pytest.mark.parametrize("written, expanded", [
    ("$(id -u)", True), ('"$(id -u)"', True), ("'$(id -u)'", False), ('"it\'s $(id -u)"', True)])
def test_a_substitution_in_single_quotes_stays_text(stocked, written, expanded):
    report = line(stocked, f"# Don't forget\ndocker run --rm --restart {written} {PIPER}")
    (message,) = [f["message"] for f in report["findings"] if "restart" in f["message"]]

    assert ("id -u" not in message) == expanded


@pytest.mark.parametrize("directory", ["/etc", "/run", "/usr/local/lib"])
def test_a_services_drop_in_is_read_wherever_systemd_reads_it(stocked, directory):
    stocked.script("/usr/bin/ollama", "exit")
    stocked.write("/etc/systemd/system/s.service", "[Service]\nExecStart=/bin/true\n")
    stocked.write(f"{directory}/systemd/system/s.service.d/a.conf",
                  "[Service]\nExecStart=\nExecStart=/usr/bin/ollama serve\n")
    report = stocked.report("audit", "/etc/systemd/system/s.service")

    assert report["services"][0]["engine"] == "ollama"
