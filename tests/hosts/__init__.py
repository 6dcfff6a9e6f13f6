"""Constructed hosts: the real program, chrooted in a made-up machine under umockdev.

    def test_example(host):                      # or Host(tmp_path); `reference` is ready-made
        gpu = host.amdgpu(gtt=(64 * GiB, 2 * GiB))                       # (total, used)
        gpu.vulkan()                                                     # installs a mock driver
        gpu.render.set(mode=0o660, group="render", acl=["user:tts:rw"])
        host.memory(available=8 * GiB)
        host.user("tts", groups=["render"], manager_groups=[])
        host.podman("5.4.2", runtime="crun")
        host.process("llama-server", user="tts", unit="llm.service").open(gpu, gtt=2 * GiB)

        assert host.census().device(gpu)["arch"] == "gfx1151"
        report = host.check("--user", "tts", "--need", "4GiB")
        assert report.rule("memory.fit")["status"] == "pass"
        assert host.run("census", "--nonsense").returncode == 2

root.py runs programs and writes files, devices.py has the hardware, software.py its drivers and
Podman, system.py accounts and processes, and results.py what comes back.

The program runs as root unless given user=NAME. It sees the test's tmp_path, which is its working
directory, and the source tree at their usual paths, and it shares the network. It is the sanitized
build, and any report fails the test; the variable TTS_PREFLIGHT names another.
"""

from pathlib import Path

from .devices import Devices
from .repairs import check_repair
from .results import Census, Fleet, Report
from .root import (BUILD, EXAMPLE, PLAIN_PROGRAM, PROGRAM, SOURCE, GiB, KiB, MiB, Root, cap_memory,
                   run, wait_until)
from .software import Software
from .system import System

__all__ = ["BUILD", "EXAMPLE", "PLAIN_PROGRAM", "PROGRAM", "SOURCE", "GiB", "KiB", "MiB", "Census",
           "Fleet", "Host", "Report", "cap_memory", "reference_host", "run", "wait_until"]


class Host(Devices, Software, System, Root):
    def census(self, *args, **options):
        result = self.run("census", "--json", *args, **options)
        assert result.returncode == 0, result.stderr
        return Census(result)

    def report(self, command, *args, **options):
        """Run check, audit or verify, and return its JSON report."""
        report = Report(self.run(command, "--json", *args, **options))
        if command == "audit":
            self._check_repair(report, args, options)
        return report

    def _check_repair(self, report, args, options):
        """Run check_repair(), and remove its extra runs from the mocks' log."""
        def locate(name):
            return Path(name) if Path(name).is_relative_to(self.directory) else self.path(name)

        log = self.path("/.mock/log").read_bytes()
        check_repair(lambda *more: self.run("audit", *args, *more, **options), report,
                     locate(str(options.get("cwd") or self.directory)), locate,
                     self.uid(options.get("user", "root")))
        self.path("/.mock/log").write_bytes(log)

    def check(self, *args, **options):
        return self.report("check", *args, **options)


def reference_host(directory, order=("nvidia", "amdgpu")):
    """A Strix Halo with an RTX 3090, modeled on a real host. order sets the device node numbers.

    Its attributes are .dgpu, .igpu, .npu and .llm, a running process of the user tts.
    """
    host = Host(directory)
    host.memory(total=121 * GiB, available=17 * GiB, swap=64 * GiB)
    gpus = {name: getattr(host, name)() for name in order}
    host.dgpu, host.igpu, host.npu = gpus["nvidia"], gpus["amdgpu"], host.xdna()
    host.dgpu.vulkan()
    host.igpu.vulkan()
    host.cmdline("iommu=pt")
    host.xrt()
    host.podman()
    host.cdi(host.dgpu)
    host.install()
    host.user("tts", groups=["render"])
    host.llm = host.process("llama-server", pid=2417, user="tts", unit="llm.service",
                            container=True, anon=1536 * MiB)
    host.llm.open(host.igpu, gtt=18400 * MiB, vram=96 * MiB, engine_ns=912_000_000_000)
    return host
