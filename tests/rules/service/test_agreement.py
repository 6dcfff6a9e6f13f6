"""Tests that a service gets the same answers in every file format and from every command."""

import json
import random
import shlex

import pytest

import models
from hosts import GiB
from hosts.written import save
from rules.status.test_services import UNITS, set_state

from .conftest import KOKORO, PIPER, make_host

VARIABLES = ["CUDA_VISIBLE_DEVICES=-1", "CUDA_VISIBLE_DEVICES=0", "CUDA_VISIBLE_DEVICES=1",
             "USE_GPU=false", "TZ=UTC"]


class Service:
    """Random settings that each of the three formats can hold."""

    def __init__(self, rng, host):
        self.image = rng.choice([KOKORO, KOKORO, PIPER, KOKORO.replace("gpu", "cpu"),
                                 "localhost/tts"])
        self.command, self.options = [], {}
        if rng.random() < (0.1 if self.image == PIPER else 0.8):
            self.options["device"] = rng.choice(["nvidia.com/gpu=0"] * 4 + ["nvidia.com/gpu=7"])
        for option, chance, values in [
                ("env", 0.4, VARIABLES), ("memory", 0.3, ["200m", "1500m", "8g"]),
                ("publish", 0.5, ["18880:8880", "18880:10200"]), ("user", 0.2, ["1000", "ghost"]),
                ("entrypoint", 0.2, ["/engine", "/gone"]), ("network", 0.15, ["host", "lan"]),
                ("shm-size", 0.2, ["1g"])]:
            if rng.random() < chance:
                self.options[option] = rng.choice(values)
        if self.image == PIPER and rng.random() < 0.8:
            voice = models.piper_voice(host.directory / "voices")
            if rng.random() < 0.4:
                voice.write_bytes(voice.read_bytes()[:-10])
            self.options["volume"] = f"{voice.parent}:/data"
            self.command = ["--voice", voice.stem]

    def run_line(self):
        return shlex.join(["podman", "run", *(f"--{name}={value}" for name, value
                                              in self.options.items()), self.image, *self.command])

    def quadlet(self):
        keys = {"device": "AddDevice", "env": "Environment", "publish": "PublishPort",
                "user": "User", "entrypoint": "Entrypoint", "network": "Network",
                "shm-size": "ShmSize", "volume": "Volume"}
        lines = [f"{keys[name]}={value}" if name in keys else f"PodmanArgs=--{name} {value}"
                 for name, value in self.options.items()]
        return "\n".join(["[Container]", f"Image={self.image}", *lines,
                          f"Exec={shlex.join(self.command)}", ""])

    def compose(self):
        lists = {"device": "devices", "env": "environment", "publish": "ports", "volume": "volumes"}
        scalars = {"memory": "mem_limit", "shm-size": "shm_size", "network": "network_mode"}
        service = {"image": self.image, "command": self.command}
        for name, value in self.options.items():
            service |= {lists[name]: [value]} if name in lists else {scalars.get(name, name): value}
        return json.dumps({"services": {"speaker": service}}, indent=1)


def random_case(seed, directory):
    rng = random.Random(seed)
    host = make_host(directory, vram=(rng.choice([2, 24, 24]) * GiB, 0))
    return host, Service(rng, host)


@pytest.mark.parametrize("seed", range(40))
def test_every_format_gets_the_same_answers(tmp_path, seed):
    host, service = random_case(seed, tmp_path)
    quadlet = host.report("audit", save(host, "speaker.container", service.quadlet()))
    compose = host.report("audit", save(host, "compose.yaml", service.compose()))
    run_line = host.report("audit", "--command", service.run_line())

    assert quadlet.answers() == compose.answers() == run_line.answers(), service.run_line()


@pytest.mark.parametrize("seed", range(40))
def test_no_command_contradicts_another(tmp_path, seed):
    host, service = random_case(seed, tmp_path)
    path = host.write(f"{UNITS}/speaker.container", service.quadlet())
    audited = host.report("audit", path)
    answers = audited.answers()

    # Put the mock host into the state that starting the unit would produce.
    host.script("/usr/bin/systemctl", "cat /.mock/show")
    if answers["starts"] == "no":
        set_state(host, age=-5, ActiveState="failed", Result="exit-code")
    else:
        set_state(host, age=-5)
        engine = host.process("python", unit="speaker.service", container=True)
        if answers["device"] == "yes" and "device" in service.options:
            host.gpu.tenant(engine, vram=GiB)
    reports = [audited, host.check("--from", path), host.report("status"),
               host.report("verify", "--unit", "speaker", "--passive", "--window", 0.1)]
    rows = [report["services"][0] for report in reports]

    assert len({row["engine"] or "generic" for row in rows}) == 1, service.run_line()
    assert len({row["device"] for row in rows if row["device"]}) <= 1
    assert answers["device"] != "yes" or len({row["device"] for row in rows}) == 1
    for question in answers:
        given = [report.answers()[question] for report in reports]
        assert not {"yes", "no"} <= set(given), (question, given, service.run_line())
