"""Usage: python -c THIS BACKEND [UUID [PCI-ADDRESS [MODULES]]]

Says what this Python has of PyTorch and ONNX Runtime: first from their files, and then by running
a kernel on the device. It then imports those of MODULES, separated by spaces, whose package is
installed. It is compiled into tts-preflight, and runs inside an image or a venv, so it needs only
the standard library of Python 3.8.

Each answer is a line of JSON, {"python": {KEY: VALUE}}, so that a crash loses only the later ones.
The exit status is NO_FRAMEWORK if this Python has neither.
"""

from __future__ import annotations

import sys

# With -c, modules of the working directory would hide the standard library's.
sys.path = [entry for entry in sys.path if entry]

import ctypes  # noqa: E402
import glob  # noqa: E402
import importlib  # noqa: E402
import json  # noqa: E402
import mmap  # noqa: E402
import os  # noqa: E402
import re  # noqa: E402
import signal  # noqa: E402
import struct  # noqa: E402
import traceback  # noqa: E402
from typing import Any, Callable  # noqa: E402

NO_FRAMEWORK = 3
MESSAGE_MAX = 400
TRACEBACK_MAX = 20000
SHT_DYNAMIC, DT_NEEDED = 6, 1
TARGET = rb"(?:sm_|compute_|gfx)\d[0-9a-z]+"
PROVIDERS = {"cuda": ["CUDAExecutionProvider"],
             "hip": ["MIGraphXExecutionProvider", "ROCMExecutionProvider"]}

# Whatever a library prints must not land among the answers.
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def answer(key: str, value: Any) -> None:
    print("\n" + json.dumps({"python": {key: value}}), file=answers, flush=True)


def find(pattern: str) -> list[str]:
    return [path for folder in sys.path
            for path in sorted(glob.glob(os.path.join(glob.escape(folder), pattern)))]


def assigned(path: str, name: str) -> str | None:
    """The string that a file of Python assigns to a name."""
    if not os.path.exists(path):
        return None
    with open(path, errors="replace") as file:
        match = re.search(rf"""^{name}\s*(?::[^=\n]*)?=\s*['"]([^'"]*)""", file.read(), re.M)
    return match[1] if match else None


def mapped(path: str) -> mmap.mmap:
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)


def torch_targets(folder: str) -> list[str] | None:
    """The list of architectures is one C string. Conda keeps the library in its prefix."""
    kernels = glob.glob(f"{glob.escape(folder)}/lib/rocblas/library/TensileLibrary_lazy_gfx*.dat")
    for library in (f"{folder}/lib/libtorch_python.so", f"{sys.prefix}/lib/libtorch_python.so"):
        if os.path.exists(library):
            lists = re.findall(b"\0(%s(?: %s)*) ?(?=\0)" % (TARGET, TARGET), mapped(library))
            if lists:
                return max(lists, key=len).decode().split()
    return sorted({re.findall(r"gfx[0-9a-f]+", path)[-1] for path in kernels}) or None


def read_torch(version_file: str) -> dict[str, Any]:
    torch: dict[str, Any] = {name: assigned(version_file, name) for name in ("cuda", "hip", "xpu")}
    torch["version"] = assigned(version_file, "__version__")
    if torch["cuda"] or torch["hip"]:
        torch["targets"] = torch_targets(os.path.dirname(version_file))
    return torch


def needed_by(path: str) -> list[str]:
    """The libraries that a 64-bit little-endian ELF file is linked to."""
    data = mapped(path)
    (table,), (size, count) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<HH", data,
                                                                                     58)
    sections = [struct.unpack_from("<4xI16xQQI", data, table + i * size) for i in range(count)]
    starts = [sections[link][1] + value
              for kind, offset, length, link in sections if kind == SHT_DYNAMIC
              for tag, value in struct.iter_unpack("<qQ", data[offset:offset + length])
              if tag == DT_NEEDED]
    return [data[start:data.find(b"\0", start)].decode() for start in starts]


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def read_onnx(capi: str) -> dict[str, Any]:
    info, provider = f"{capi}/build_and_package_info.py", f"{capi}/libonnxruntime_providers_cuda.so"
    packages = glob.glob(f"{glob.escape(capi)}/../../onnxruntime*.dist-info")
    names = sorted(os.path.basename(path).split("-")[0].replace("_", "-") for path in packages)
    needs = [name for name in needed_by(provider) if name.startswith("libcu")
             and name != "libcuda.so.1"] if os.path.exists(provider) else []
    missing = [name for name in needs if not loads(name)]
    return {"package": assigned(info, "package_name") or (names[0] if len(names) == 1 else None),
            "version": assigned(f"{capi}/../__init__.py", "__version__"),
            "packages": names, "needs": needs, "missing": missing,
            "in_wheels": sorted({os.path.dirname(path) for name in missing
                                 for path in find(f"nvidia/*/lib/{name}")})}


def read_sherpa(dist_info: str) -> dict[str, Any]:
    """It carries an ONNX Runtime of its own."""
    return {"package": "sherpa-onnx",
            "version": os.path.basename(dist_info).split("-")[1].rpartition(".")[0]}


def is_chosen(card: Any, uuid: str, address: str) -> bool:
    """An older PyTorch tells neither, and WSL2 has no address."""
    if uuid.startswith("GPU-") and hasattr(card, "uuid"):
        return uuid == f"GPU-{card.uuid}"
    if ":" in address and hasattr(card, "pci_bus_id"):
        return address.startswith(
            f"{card.pci_domain_id:04x}:{card.pci_bus_id:02x}:{card.pci_device_id:02x}.")
    return True


def run_torch(backend: str, uuid: str, address: str) -> dict[str, Any]:
    import torch

    device, result = "cpu", {}
    if backend != "cpu":
        torch.cuda.init()
        cards = [torch.cuda.get_device_properties(i) for i in range(torch.cuda.device_count())]
        index = next((i for i, card in enumerate(cards) if is_chosen(card, uuid, address)), None)
        if index is None:
            raise RuntimeError(f"it sees only {', '.join(card.name for card in cards)}")
        device = f"cuda:{index}"
        result = {"index": index, "name": cards[index].name,
                  "reported_targets": torch.cuda.get_arch_list()}
    # With no code for a card, copies still succeed. These need a kernel, BLAS, and cuDNN or MIOpen.
    ones = torch.ones(8, 8).to(device)
    sums = [(ones + ones).sum().item(), (ones @ ones).sum().item(),
            torch.nn.functional.conv1d(ones[None], ones[None, :, :3]).sum().item()]
    if sums != [128, 512, 144]:
        raise RuntimeError(f"its kernels gave wrong results: {sums}")
    return result


def field(number: int, value: int | bytes) -> bytes:
    """One field of a protocol buffer. Each number here is below 128, and each length below 2^14."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    size = len(value)
    length = [size] if size < 128 else [size & 127 | 128, size >> 7]
    return bytes([number << 3 | 2, *length]) + value


def test_model() -> bytes:
    """Computes y = conv(x + x, w). On a GPU, only the convolution needs cuDNN or MIOpen."""
    def tensor(name: bytes, length: int) -> bytes:
        shape = b"".join(field(1, field(1, size)) for size in (1, 1, length))
        return field(1, name) + field(2, field(1, field(1, 1) + field(2, shape)))

    add = field(1, b"x") * 2 + field(2, b"sum") + field(4, b"Add")
    convolve = field(1, b"sum") + field(1, b"w") + field(2, b"y") + field(4, b"Conv")
    graph = (field(1, add) + field(1, convolve) + field(2, b"g") + field(11, tensor(b"x", 3))
             + field(11, tensor(b"w", 2)) + field(12, tensor(b"y", 2)))
    return field(1, 7) + field(7, graph) + field(8, field(2, 13))


def run_onnx(backend: str, uuid: str, address: str) -> dict[str, Any]:
    if uuid and os.environ.get("CUDA_VISIBLE_DEVICES") is None:
        os.environ["CUDA_VISIBLE_DEVICES"] = uuid
    import numpy
    import onnxruntime

    wanted = PROVIDERS.get(backend, ["CPUExecutionProvider"])
    session = onnxruntime.InferenceSession(test_model(), providers=wanted)
    result = session.run(None, {"x": numpy.array([[[1, 2, 3]]], numpy.float32),
                                "w": numpy.array([[[1, 10]]], numpy.float32)})
    # Falling back raises nothing, and only the session's own list is true.
    if session.get_providers()[0] not in wanted:
        raise RuntimeError(f"it fell back to {session.get_providers()[0]}")
    if result[0].ravel().tolist() != [42, 64]:
        raise RuntimeError(f"its kernels gave wrong results: {result[0].ravel().tolist()}")
    return {"name": session.get_providers()[0]}


def try_kernel(key: str, run: Callable[..., dict[str, Any]], *arguments: str) -> None:
    """In a child, since ROCm would rather crash than raise, and neither must disturb the other."""
    pid = os.fork()
    if pid == 0:
        try:
            answer(key, {"ran": True, **run(*arguments)})
        except Exception as error:
            lines = str(error).strip().splitlines() or [type(error).__name__]
            answer(key, {"ran": False, "error": lines[0][:MESSAGE_MAX]})
        os._exit(0)
    status = os.waitpid(pid, 0)[1]
    if status:
        how = signal.strsignal(os.WTERMSIG(status)) if os.WIFSIGNALED(status) else "an exit"
        answer(key, {"ran": False, "error": f"it crashed ({how})"})


def try_imports(modules: list[str]) -> None:
    """Stops at the first that fails. Each is announced, so that a crash can be blamed on it."""
    present = [name for name in modules if find(name.split(".")[0] + "/__init__.py")
               or find(name.split(".")[0] + ".py")]
    pid = os.fork()
    if pid == 0:
        for name in present:
            answer("imports", {"module": name, "error": "It ended without an exception."})
            try:
                importlib.import_module(name)
            except Exception:
                error = traceback.format_exc()[-TRACEBACK_MAX:]
                answer("imports", {"module": name, "error": error})
                os._exit(0)
        answer("imports", {"loaded": present})
        os._exit(0)
    status = os.waitpid(pid, 0)[1]
    if os.WIFSIGNALED(status):
        answer("import_signal", signal.strsignal(os.WTERMSIG(status)))


def main(backend: str, uuid: str = "", address: str = "", modules: str = "") -> int:
    torch, onnx = find("torch/version.py"), find("onnxruntime/capi")
    sherpa = find("sherpa_onnx-*.dist-info")
    if not (torch or onnx or sherpa):
        return NO_FRAMEWORK
    answer("program", sys.executable)
    answer("compat", [os.path.basename(path)[len("libcuda.so."):]
                      for path in glob.glob("/usr/local/cuda/compat/libcuda.so.*.*")])
    if torch:
        answer("torch", read_torch(torch[0]))
    if onnx or sherpa:
        answer("onnx", read_onnx(onnx[0]) if onnx else read_sherpa(sherpa[0]))
    try_imports(modules.split())
    if backend not in ("cpu", *PROVIDERS):
        return 0
    if torch:
        try_kernel("torch_kernel", run_torch, backend, uuid, address)
    if onnx:
        try_kernel("onnx_kernel", run_onnx, backend, uuid, address)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
