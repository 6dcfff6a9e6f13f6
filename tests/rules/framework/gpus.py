"""Constructed hosts with one GPU, as saved censuses, and the audit of files against them."""

import copy
import json
import shutil

from hosts import GiB, Host, Report, run
from hosts.repairs import check_repair
from hosts.root import FIXED_TIME


class Sites:
    """Censuses of Docker hosts, each taken once and then edited to have the GPU that a test needs.
    """

    def __init__(self, directory):
        self.directory, self.censuses = directory, {}
        for vendor in ("nvidia", "amd"):
            (directory / vendor).mkdir()
            host = Host(directory / vendor)
            host.nvidia() if vendor == "nvidia" else host.amdgpu_discrete()
            host.install()
            host.docker(CgroupDriver="cgroupfs")
            host.nvidia_toolkit()
            self.censuses[vendor] = dict(host.census())

    def census(self, arch, driver="580.178.04", cuda="13.0", machine="x86_64",
               name="NVIDIA GeForce", vram=24 * GiB, toolkit="1.17.8", time=FIXED_TIME):
        census = copy.deepcopy(self.censuses["nvidia" if arch.startswith("sm_") else "amd"])
        (gpu,) = census["devices"]
        gpu["arch"], census["host"]["machine"] = arch, machine
        census["time"] = time
        gpu["memory"].update(vram_total_bytes=vram, vram_used_bytes=0, vram_free_bytes=vram)
        if arch.startswith("sm_"):
            gpu["name"] = name
            census["nvidia"].update(module_version=driver, library_version=driver,
                                    cuda_version=cuda)
            census["toolkit"]["nvidia"]["version"] = toolkit
        (self.directory / "census.json").write_text(json.dumps(census))
        return self.directory / "census.json"

    def run(self, command, arch, *args, **gpu):
        return run(command, "--census", self.census(arch, **gpu), *args, cwd=self.directory)

    def report(self, command, arch, *args, **gpu):
        report = Report(self.run(command, arch, "--json", *args, **gpu))
        for finding in report["findings"]:
            assert finding["fix"] or finding["status"] not in ("fail", "warn"), finding
        if command == "audit":
            check_repair(lambda *more: self.run(command, arch, *args, *more, **gpu), report,
                         self.directory)
        return report

    def write(self, files):
        folder = self.directory / "project"
        shutil.rmtree(folder, ignore_errors=True)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def dockerfile(self, arch, *lines, base="python:3.12-slim", beside=None, args=(), **gpu):
        """Audit a Dockerfile. The given lines start at line 2."""
        self.write({"Dockerfile": "\n".join([f"FROM {base}", *lines, ""]), **(beside or {})})
        return self.report("audit", arch, "project/Dockerfile", *args, **gpu)

    def compose(self, arch, image, *lines, passed=True, beside=None, args=(), **gpu):
        device = "gpus: all" if arch.startswith("sm_") else "devices: [/dev/kfd, /dev/dri]"
        keys = [f"image: {image}", *lines, *([device] if passed else [])]
        self.write({"compose.yaml": "\n    ".join(["services:\n  tts:", *keys]) + "\n",
                    **(beside or {})})
        return self.report("audit", arch, "project", *args, **gpu)


def torch(version, flavor):
    return f"RUN pip install torch=={version} --index-url https://download.pytorch.org/whl/{flavor}"


def fixes(finding):
    return " | ".join(way["summary"] for way in [finding["fix"], *finding.get("alternatives", [])])
