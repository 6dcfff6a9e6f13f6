#!/usr/bin/env python3
"""Usage: run.py PROGRAM [VENV]

Tests tts-preflight on a real NVIDIA GPU, with real processes: one that computes on the GPU, one
that only holds GPU memory, and one on the CPU. It needs the driver, 21 GiB free on an otherwise
idle first GPU, vulkaninfo and Python's standard library. It prints what it saw, and exits 1 on a
mismatch. VENV, which must have PyTorch for CUDA and the CPU-only ONNX Runtime, is inspected with
--python.
"""

import contextlib
import ctypes
import itertools
import json
import os
import re
import subprocess
import sys
import threading
import time
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p

MiB, GiB = 1 << 20, 1 << 30
HELD = 20 * GiB

KERNEL = b"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry spin(.param .u64 out)
{
    .reg .pred %p;
    .reg .u32 %i, %x;
    .reg .u64 %a;
    mov.u32 %i, 0;
    mov.u32 %x, %tid.x;
again:
    mad.lo.u32 %x, %x, %x, %i;
    add.u32 %i, %i, 1;
    setp.lt.u32 %p, %i, 2000000;
    @%p bra again;
    ld.param.u64 %a, [out];
    st.global.u32 [%a], %x;
    ret;
}
"""


class Library:
    """A shared library whose functions return 0 for success."""

    def __init__(self, name):
        self._library = ctypes.CDLL(name)

    def __getattr__(self, name):
        def call(*args):
            status = getattr(self._library, name)(*args)
            if status:
                print(f"{name} returned {status}", file=sys.stderr, flush=True)
                os._exit(1)
        return call


class NvmlProcess(ctypes.Structure):
    _fields_ = [("pid", c_uint), ("bytes", c_uint64), ("gpu", c_uint), ("compute", c_uint)]


def first_gpu():
    cuda, device = Library("libcuda.so.1"), c_int()
    cuda.cuInit(0)
    cuda.cuDeviceGet(byref(device), 0)
    return cuda, device


def pci_address():
    (cuda, device), address = first_gpu(), ctypes.create_string_buffer(32)
    cuda.cuDeviceGetPCIBusId(address, len(address), device)
    return address.value.decode().lower()


def occupy(size):
    (cuda, device), context, memory = first_gpu(), c_void_p(), c_uint64()
    cuda.cuCtxCreate_v2(byref(context), 0, device)
    cuda.cuMemAlloc_v2(byref(memory), c_size_t(size))
    return cuda, memory


def ready():
    """Tell the parent that this process is ready, and exit when it closes standard input."""
    print("ready", flush=True)
    threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0))).start()


def role_work():
    (cuda, memory), module, function = occupy(256 * MiB), c_void_p(), c_void_p()
    cuda.cuModuleLoadData(byref(module), KERNEL)
    cuda.cuModuleGetFunction(byref(function), module, b"spin")
    arguments = (c_void_p * 1)(ctypes.addressof(memory))

    def launch():
        cuda.cuLaunchKernel(function, 128, 1, 1, 128, 1, 1, 0, None, arguments, None)
        cuda.cuCtxSynchronize()

    launch()
    ready()
    while True:
        launch()


def role_hold():
    occupy(HELD)
    ready()


def role_crowd():
    """Allocate all but 2 GiB of GPU memory. Exit as soon as that memory or a computation fails."""
    (cuda, memory), free, total, word = occupy(MiB), c_size_t(), c_size_t(), c_uint()
    cuda.cuMemGetInfo_v2(byref(free), byref(total))
    size = (free.value - 2 * GiB) // MiB * MiB
    cuda.cuMemAlloc_v2(byref(memory), c_size_t(size))
    cuda.cuMemsetD32_v2(memory, 1234, c_size_t(size // 4))
    ready()
    for step in itertools.count():
        more = c_uint64()
        cuda.cuMemAlloc_v2(byref(more), c_size_t(GiB))
        cuda.cuMemFree_v2(more)
        cuda.cuMemcpyDtoH_v2(byref(word), c_uint64(memory.value + step * 97 * MiB % size), 4)
        if word.value != 1234:
            os._exit(1)
        time.sleep(0.01)


def role_cpu():
    ready()
    while True:
        pass


def role_fallback():
    first_gpu()
    role_cpu()


ROLES = {"work": role_work, "hold": role_hold, "cpu": role_cpu, "fallback": role_fallback,
         "crowd": role_crowd}


@contextlib.contextmanager
def started(role):
    with subprocess.Popen([sys.executable, __file__, "--role", role], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            if process.stdout.readline() != "ready\n":
                sys.exit(f"the {role} process did not start")
            time.sleep(2)  # let NVML's samples from the start-up expire
            yield process.pid
        finally:
            process.kill()


class Trial:
    def __init__(self, program):
        self.program, self.address, self.mismatches = program, pci_address(), 0
        self.nvml, self.handle = Library("libnvidia-ml.so.1"), c_void_p()
        self.nvml.nvmlInit_v2()
        self.nvml.nvmlDeviceGetHandleByPciBusId_v2(self.address.encode(), byref(self.handle))

    def expect(self, holds, what, seen):
        self.mismatches += not holds
        print(f"{'ok      ' if holds else 'MISMATCH'} {what}\n         {seen}", flush=True)

    def run(self, *args):
        return subprocess.run([self.program, *map(str, args), "--device", self.address,
                               "--timeout", "30"], capture_output=True, text=True, timeout=300)

    def document(self, *args):
        result = self.run(*args, "--json")
        if not result.stdout:
            sys.exit(f"{args[0]} exited with {result.returncode}: {result.stderr}")
        return result.returncode, json.loads(result.stdout)

    def nvml_processes(self):
        entries, count = (NvmlProcess * 256)(), c_uint(256)
        self.nvml.nvmlDeviceGetComputeRunningProcesses_v3(self.handle, byref(count), entries)
        return {entry.pid: entry.bytes for entry in entries[:count.value]}

    def headroom(self):
        _, report = self.document("check", "--no-container", "--backend", "cuda")
        return report["plan"]["headroom_bytes"] or 0

    def residency(self, what, pid, status, state):
        code, report = self.document("verify", "--pid", pid, "--window", 2)
        finding = next(f for f in report["findings"] if f["rule"] == "verify.residency")
        self.expect((code, finding["evidence"].get("state")) == (status, state), what,
                    f"exit {code}, {finding['status']}: {finding['message']}")

    def device(self, *args):
        devices = self.document("census", *args)[1]["devices"]
        return next(d for d in devices if d["id"] == self.address)

    def measure_beside(self, pid):
        measured = self.device("--measure")["measured"]
        time.sleep(1)
        self.expect(0 < measured.get("buffer_bytes", 0) < GiB and pid in self.nvml_processes(),
                    "a tenant with all but 2 GiB goes on working through --measure", measured)

    def measure_busy(self):
        measured = self.device("--measure")["measured"]
        self.expect(measured.get("low"), "a busy GPU's figure is called low", measured)

    def heaps(self):
        ours = [heap["size_bytes"] for entry in self.device()["vulkan"] for heap in entry["heaps"]]
        said = subprocess.run(["vulkaninfo"], capture_output=True, text=True).stdout
        theirs = [int(n) for n in re.findall(r"memoryHeaps\[\d+\]:\s+size\s+= (\d+)", said)]
        self.expect(ours and ours == theirs[:len(ours)], "the heaps are vulkaninfo's",
                    f"{ours}, and vulkaninfo says {theirs}")

    def memory(self, pid, others, headroom):
        # Fall back to the largest new process, in case NVML reports pids from another pid
        # namespace.
        new = {p: size for p, size in self.nvml_processes().items() if p not in others}
        listed = pid if pid in new else max(new, key=new.get, default=None)
        self.expect(listed == pid, "NVML's pids are those of this pid namespace",
                    f"the process is {pid}, and NVML lists {new}")
        size = new.get(listed, 0)
        seen = sum(t["vram_bytes"] or 0 for t in self.device()["tenants"] if t["pid"] == listed)
        self.expect(size >= HELD and abs(seen - size) <= size / 100,
                    "census lists the holder within 1% of NVML",
                    f"{seen // MiB} MiB, and NVML says {size // MiB} MiB")
        fall = headroom - self.headroom()
        self.expect(size >= HELD and abs(fall - size) <= size / 100,
                    "check's headroom falls by what the holder has, within 1%",
                    f"by {fall // MiB} MiB from {headroom // MiB} MiB")

    def kind(self):
        current, pending, device = c_uint(), c_uint(), self.device()
        # A GPU that has no MIG returns an error, and leaves the mode at 0.
        ctypes.CDLL("libnvidia-ml.so.1").nvmlDeviceGetMigMode(self.handle, byref(current),
                                                              byref(pending))
        self.expect(("mig" in device, device["integrated"]) == (current.value == 1, False),
                    "it is discrete, and in MIG mode only if NVML says so",
                    f"integrated: {device['integrated']}, mig: {device.get('mig')}")

    def venv(self, venv):
        def findings(*args):
            _, report = self.document("check", "--backend", "cuda", "--python", venv, *args)
            return [f for f in report["findings"] if f["rule"] == "image.framework"]

        torch, onnx = findings()
        seen = torch["evidence"]["python"]
        self.expect(torch["status"] == "pass" and seen["torch_kernel"]["ran"],
                    "PyTorch runs a kernel", torch["message"])
        self.expect(seen["torch"]["targets"] == seen["torch_kernel"]["reported_targets"],
                    "its files list the architectures that it reports", seen["torch"]["targets"])
        self.expect(onnx["evidence"]["flavor"] == "cpu", "ONNX Runtime is for the CPU",
                    onnx["message"])
        for what, args in (("a hidden card", ["--env", "CUDA_VISIBLE_DEVICES="]),
                           ("Piper on that ONNX Runtime", ["--engine", "piper"])):
            finding = findings(*args)[0]
            self.expect(finding["status"] == "fail", f"{what} fails",
                        f"{finding['message']}: {finding['fix']}")

    def quadlet(self):
        result = self.run("generate", "--print", "quadlet", "--backend", "cuda")
        lines = [line for line in result.stdout.splitlines() if line.startswith("AddDevice=")]
        self.expect(result.returncode == 0 and len(lines) == 1
                    and lines[0].startswith("AddDevice=nvidia.com/gpu=GPU-"),
                    "generate passes the GPU by its UUID",
                    f"exit {result.returncode}: {lines or result.stderr}")


def main(program, venv=None):
    trial = Trial(os.path.abspath(program))
    print(trial.run("census").stdout)
    trial.kind()
    trial.heaps()
    others, headroom = trial.nvml_processes(), trial.headroom()
    with started("hold") as holder:
        trial.memory(holder, others, headroom)
        trial.residency("a process that only holds memory is loaded but idle", holder, 3, "idle")
        with started("work") as worker:
            trial.residency("a process that works on the GPU is proven", worker, 0, "working")
            trial.residency("its work is not taken for the holder's", holder, 3, "idle")
            trial.measure_busy()
    with started("crowd") as pid:
        trial.measure_beside(pid)
    with started("cpu") as pid:
        trial.residency("a process on the CPU fails", pid, 1, "cpu")
    with started("fallback") as pid:
        trial.residency("so does one that opened the GPU first", pid, 1, "cpu")
    trial.quadlet()
    if venv:
        trial.venv(venv)
    return trial.mismatches > 0


if __name__ == "__main__":
    if len(sys.argv) == 3 and sys.argv[1] == "--role":
        ROLES[sys.argv[2]]()
    else:
        sys.exit(int(main(*sys.argv[1:])) if len(sys.argv) in (2, 3) else __doc__)
