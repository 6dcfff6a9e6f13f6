"""Usage: python -c THIS BACKEND [UUID [PCI-ADDRESS [MODULES]]]

Reports on the PyTorch, ONNX Runtime and CTranslate2 installed in this Python: first from their
files, then by running a kernel on the device. Also tries to import each installed module in
MODULES, a space-separated list. This file is compiled into tts-preflight and runs inside an image
or a venv, so it needs only the standard library of Python 3.8. scripts/measure_wheels.py reads
published wheels with the same functions.

Each answer is a line of JSON, {"python": {KEY: VALUE}}, so that a crash loses only the later ones.
The exit status is NO_FRAMEWORK if none of the frameworks is installed.
"""

from __future__ import annotations

import sys

# With -c, modules of the working directory would hide the standard library's.
sys.path = [entry for entry in sys.path if entry]

import collections  # noqa: E402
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
from typing import Any, Callable, Iterator, NamedTuple  # noqa: E402

NO_FRAMEWORK = 3
MESSAGE_MAX = 400
TRACEBACK_MAX = 20000
DT_NEEDED = 1
FATBIN_MAGIC = struct.pack("<I", 0xBA55ED50)
FATBIN_KINDS = {1: "compute", 2: "sm"}
FATBIN_SUFFIXES = {1 << 20: "a", 1 << 21: "f"}
TARGET = rb"(?:sm_|compute_|gfx)\d[0-9a-z]+"
PROVIDERS = {"cuda": ["CUDAExecutionProvider"],
             "hip": ["MIGraphXExecutionProvider", "ROCMExecutionProvider"]}

answers = sys.stdout


def answer(key: str, value: Any) -> None:
    print("\n" + json.dumps({"python": {key: value}}), file=answers, flush=True)


def find(pattern: str) -> list[str]:
    return [path for folder in sys.path
            for path in sorted(glob.glob(os.path.join(glob.escape(folder), pattern)))]


def read_text(path: str) -> str:
    """Returns the content of a file, or "" if it does not exist."""
    if not os.path.exists(path):
        return ""
    with open(path, errors="replace") as file:
        return file.read()


def assigned(path: str, name: str) -> str | None:
    """Returns the string that a Python source file assigns to `name`."""
    match = re.search(rf"""^{name}\s*(?::[^=\n]*)?=\s*['"]([^'"]*)""", read_text(path), re.M)
    return match[1] if match else None


def mapped(path: str) -> mmap.mmap:
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)


def torch_targets(folder: str) -> list[str] | None:
    """Returns the GPU architectures that PyTorch was compiled for.

    The list is at the end of a C string in libtorch_python.so, which conda keeps in its prefix.
    """
    kernels = glob.glob(f"{glob.escape(folder)}/lib/rocblas/library/TensileLibrary_lazy_gfx*.dat")
    for library in (f"{folder}/lib/libtorch_python.so", f"{sys.prefix}/lib/libtorch_python.so"):
        if os.path.exists(library):
            data = mapped(library)
            matches = re.finditer(b"(%s(?: %s)*) ?\0" % (TARGET, TARGET), data)
            # In PyTorch 2.8 and 2.9 the list directly follows other text. A single architecture
            # counts only if it is a whole string.
            lists = [m[1] for m in matches if b" " in m[1] or data[m.start() - 1] == 0]
            if lists:
                return max(lists, key=len).decode().split()
    return sorted({re.findall(r"gfx[0-9a-f]+", path)[-1] for path in kernels}) or None


def read_torch(version_file: str) -> dict[str, Any]:
    torch: dict[str, Any] = {name: assigned(version_file, name) for name in ("cuda", "hip", "xpu")}
    torch["version"] = assigned(version_file, "__version__")
    if torch["cuda"] or torch["hip"]:
        torch["targets"] = torch_targets(os.path.dirname(version_file))
    return torch


class Section(NamedTuple):
    start: int
    end: int


class Library:
    """A shared library in 64-bit little-endian ELF. Any other file appears to have no sections."""

    def __init__(self, path: str) -> None:
        self.sections: dict[str, Section] = {}
        try:
            self.data = mapped(path)
            table, size, count, names = struct.unpack_from("<40xQ10xHHH", self.data)
            headers = [struct.unpack_from("<I20xQQ", self.data, table + i * size)
                       for i in range(count)]
            self.sections = {self.string(headers[names][1] + name): Section(start, start + length)
                             for name, start, length in headers if start + length <= len(self.data)}
        except (OSError, ValueError, IndexError, OverflowError, struct.error):
            pass

    def string(self, start: int) -> str:
        return self.data[start:self.data.find(b"\0", start)].decode(errors="replace")

    def needed(self) -> list[str]:
        """Returns the names of the libraries that this library links to."""
        if not {".dynamic", ".dynstr"} <= self.sections.keys():
            return []
        entries = struct.iter_unpack("<qQ", self.data[slice(*self.sections[".dynamic"])])
        return [self.string(self.sections[".dynstr"].start + value)
                for tag, value in entries if tag == DT_NEEDED]

    def constant(self, pattern: bytes) -> str | None:
        """Returns the first match in the string constants, such as an argument of dlopen()."""
        section = self.sections.get(".rodata")
        match = re.compile(pattern).search(self.data, *section) if section else None
        return match[0].decode() if match else None

    def cuda_entries(self) -> Iterator[tuple[str, int, str]]:
        """Yields the kind, architecture and suffix of each entry in the CUDA fat binaries.

        A fat binary is a header followed by entries. Only the entries' payloads are compressed.
        """
        at, end = self.sections.get(".nv_fatbin", (0, 0))
        while at < end and 0 <= (at := self.data.find(FATBIN_MAGIC, at, end)) <= end - 16:
            header, size = struct.unpack_from("<6xHQ", self.data, at)
            at += max(header, 16)
            last = min(at + size, end)
            while at + 48 <= last:
                kind, header, size, arch, flags = struct.unpack_from("<H2xIQ12xI8xQ", self.data, at)
                if kind in FATBIN_KINDS:
                    suffix = "".join(s for bit, s in FATBIN_SUFFIXES.items() if flags & bit)
                    yield FATBIN_KINDS[kind], arch, suffix
                at += max(header + size, 48)

    def cuda_targets(self) -> list[str] | None:
        """Returns the CUDA architectures, except those used by only a few specialized kernels."""
        counts = collections.Counter(self.cuda_entries())
        common = [key for key, count in counts.items() if count * 4 >= max(counts.values())]
        return ["%s_%d%s" % key
                for key in sorted(common, key=lambda key: (key[0] != "sm", key))] or None


def loads(library: str) -> bool:
    """True if the library loads. Tried in a child, or it would displace PyTorch's own copy."""
    pid = os.fork()
    if pid == 0:
        try:
            ctypes.CDLL(library)
        except OSError:
            os._exit(1)
        os._exit(0)
    return os.waitpid(pid, 0)[1] == 0


def with_missing_libraries(package: dict[str, Any]) -> dict[str, Any]:
    """Adds the libraries in "needs" that fail to load, and the wheel directories that have them."""
    missing = [name for name in package["needs"] if not loads(name)]
    return {**package, "missing": missing,
            "in_wheels": sorted({os.path.dirname(path) for name in missing
                                 for path in find(f"nvidia/*/lib/{name}")})}


def required_cudnn(dist_infos: list[str]) -> str | None:
    """Returns the library name of the cuDNN version that a package's metadata requires."""
    metadata = "".join(read_text(f"{folder}/METADATA") for folder in dist_infos)
    match = re.search(r"^Requires-Dist: nvidia-cudnn\S*? ?[~=>]=(\d+)", metadata, re.M)
    return f"libcudnn.so.{match[1]}" if match else None


def read_onnx(capi: str) -> dict[str, Any]:
    info = f"{capi}/build_and_package_info.py"
    provider = Library(f"{capi}/libonnxruntime_providers_cuda.so")
    packages = glob.glob(f"{glob.escape(capi)}/../../onnxruntime*.dist-info")
    names = sorted(os.path.basename(path).split("-")[0].replace("_", "-") for path in packages)
    # Up to ONNX Runtime 1.15, the provider links to no CUDA library; Python preloads them.
    preloaded = re.findall(r'CDLL\("([^"]+)"', read_text(f"{capi}/_ld_preload.py"))
    linked = [name for name in dict.fromkeys(provider.needed() + preloaded)
              if name.startswith("libcu") and name != "libcuda.so.1"]
    # From ONNX Runtime 1.28, the provider opens cuDNN when an operator first needs it.
    cudnn = None
    if linked and not any(name.startswith("libcudnn") for name in linked):
        cudnn = provider.constant(rb"libcudnn\.so\.\d+") or required_cudnn(packages)
    on_use = [cudnn] if cudnn else []
    return {"package": assigned(info, "package_name") or (names[0] if len(names) == 1 else None),
            "version": assigned(f"{capi}/../__init__.py", "__version__"),
            "cuda": assigned(info, "cuda_version"), "targets": provider.cuda_targets(),
            "packages": names, "needs": linked + on_use, "on_use": on_use}


def read_ctranslate2(version_file: str) -> dict[str, Any]:
    """Describes CTranslate2. Wheels bundle its library; other builds keep it in the prefix."""
    bundle = glob.escape(os.path.dirname(version_file)) + ".libs"
    paths = (glob.glob(f"{bundle}/libctranslate2*.so*")
             or glob.glob(f"{glob.escape(sys.prefix)}/lib/libctranslate2.so*"))
    library = Library(paths[0] if paths else "")
    linked, targets = " ".join(library.needed()), library.cuda_targets()
    cublas = library.constant(rb"libcublas\.so\.\d+") if targets else None
    cudnn = re.search(r"libcudnn[-\w]*\.so\.(\d+)", linked)
    needs = [cublas] if cublas else []
    # A wheel has only cuDNN's dispatcher, which opens the other parts at the first convolution.
    if cudnn and not glob.glob(f"{bundle}/libcudnn_ops*"):
        needs += [f"libcudnn_{part}{'_infer' if cudnn[1] == '8' else ''}.so.{cudnn[1]}"
                  for part in ("ops", "cnn")]
    backend = "cuda" if targets else "rocm" if "libamdhip" in linked else "cpu"
    return {"version": assigned(version_file, "__version__"),
            "backend": backend if library.sections else None,
            "cuda": cublas.rpartition(".")[2] if cublas else None,
            "targets": targets, "needs": needs, "on_use": needs}


def distributions() -> list[str]:
    """Returns each installed distribution as NAME==VERSION. The first on sys.path wins."""
    versions: dict[str, str] = {}
    for path in find("*-[0-9]*.*-info"):
        name, version = os.path.basename(path).rpartition(".")[0].split("-")[:2]
        versions.setdefault(re.sub(r"[_.]+", "-", name).lower(), version)
    return [f"{name}=={version}" for name, version in sorted(versions.items())]


def read_sherpa(dist_info: str) -> dict[str, Any]:
    """Describes sherpa-onnx, which bundles its own ONNX Runtime."""
    version = os.path.basename(dist_info).split("-")[1].rpartition(".")[0]
    # The wheel for Rockchip's NPU has the same name and version as the one for the CPU.
    for library in find("sherpa_onnx/lib/*sherpa*.so"):
        with open(library, "rb") as file:
            if "+" not in version and b"librknnrt.so" in file.read():
                version += "+rknn"
    return {"package": "sherpa-onnx", "version": version}


def is_chosen(card: Any, uuid: str, address: str) -> bool:
    """True if the card has the given UUID or PCI address, or if neither can be compared.

    Older versions of PyTorch report neither, and WSL2 has no PCI address.
    """
    if uuid.startswith("GPU-") and hasattr(card, "uuid"):
        return uuid == f"GPU-{card.uuid}"
    if ":" in address and hasattr(card, "pci_bus_id"):
        return address.startswith(
            f"{card.pci_domain_id:04x}:{card.pci_bus_id:02x}:{card.pci_device_id:02x}.")
    return True


def wrong_torch_operations(torch: Any, device: str) -> list[str]:
    """Runs a few operations on the device, and returns the names of those with wrong results.

    Copies succeed even without code for the card, so these use kernels, BLAS, and cuDNN or MIOpen.
    The values vary, so that a wrong index shows. They are small integers, so that every result is
    exact, also where a card multiplies at reduced precision.
    """
    span = range(8)
    a = [[(5 * i + 3 * j + i * j) % 13 - 6 for j in span] for i in span]
    b = [[(2 * i + 7 * j + i * i * j) % 11 - 5 for j in span] for i in span]
    taps, order = [row[:3] for row in b], [5, 0, 7, 2, 2, 6, 1, 4]
    x, y, w = (torch.tensor(rows, dtype=torch.float32).to(device) for rows in (a, b, [taps]))
    results = {
        "addition": (x + y, [[a[i][j] + b[i][j] for j in span] for i in span]),
        "a sum": (x.sum(1), [sum(row) for row in a]),
        "a matrix product": (x @ y, [[sum(a[i][k] * b[k][j] for k in span) for j in span]
                                     for i in span]),
        "indexing": (x[torch.tensor(order).to(device)], [a[i] for i in order]),
        "a convolution": (torch.nn.functional.conv1d(x[None], w).round(),
                          [[[sum(a[i][j + k] * taps[i][k] for i in span for k in range(3))
                             for j in range(6)]]])}
    return [name for name, (got, expected) in results.items() if got.tolist() != expected]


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
    wrong = wrong_torch_operations(torch, device)
    if wrong:
        raise RuntimeError(f"its kernels gave wrong results for {', '.join(wrong)}")
    return result


def field(number: int, value: int | bytes) -> bytes:
    """Encodes one protobuf field. Integers must be below 128, and lengths below 2^14."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    size = len(value)
    length = [size] if size < 128 else [size & 127 | 128, size >> 7]
    return bytes([number << 3 | 2, *length]) + value


def test_model() -> bytes:
    """Returns an ONNX model of y = conv(x + x, w). Only the convolution needs cuDNN or MIOpen."""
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
    # A fallback to the CPU raises no exception, and shows only in the session's provider list.
    if session.get_providers()[0] not in wanted:
        raise RuntimeError(f"it fell back to {session.get_providers()[0]}")
    if result[0].ravel().tolist() != [42, 64]:
        raise RuntimeError(f"its kernels gave wrong results: {result[0].ravel().tolist()}")
    return {"name": session.get_providers()[0]}


def run_ctranslate2(backend: str, uuid: str, address: str) -> dict[str, Any] | None:
    """Runs a CTranslate2 kernel. Returns None for old releases, which need a model for that."""
    if uuid and os.environ.get("CUDA_VISIBLE_DEVICES") is None:
        os.environ["CUDA_VISIBLE_DEVICES"] = uuid
    import ctranslate2
    import numpy

    device = "cpu" if backend == "cpu" else "cuda"
    if device == "cuda" and ctranslate2.get_cuda_device_count() == 0:
        raise RuntimeError("no GPU is visible")
    if not hasattr(ctranslate2.StorageView, "to_device"):
        return None
    # Without a model, a conversion between types is the only kernel that Python can start.
    source = numpy.array([1, 2, 3], numpy.float32)
    values = ctranslate2.StorageView.from_array(source)
    values = values.to_device(getattr(ctranslate2.Device, device))
    values = values.to(ctranslate2.DataType.float16).to(ctranslate2.DataType.float32)
    values = values.to_device(ctranslate2.Device.cpu)
    if numpy.array(values).tolist() != [1, 2, 3]:
        raise RuntimeError(f"its kernels gave wrong results: {numpy.array(values).tolist()}")
    return {"compute_types": sorted(ctranslate2.get_supported_compute_types(device))}


def try_kernel(key: str, run: Callable[..., dict[str, Any] | None], *arguments: str) -> None:
    """Runs one framework's kernel test and reports the result.

    The test runs in a child, because ROCm tends to crash instead of raising an exception, and so
    that the frameworks cannot disturb each other.
    """
    pid = os.fork()
    if pid == 0:
        try:
            result = run(*arguments)
            if result is not None:
                answer(key, {"ran": True, **result})
        except Exception as error:
            lines = str(error).strip().splitlines() or [type(error).__name__]
            answer(key, {"ran": False, "error": lines[0][:MESSAGE_MAX]})
        os._exit(0)
    status = os.waitpid(pid, 0)[1]
    if status:
        how = signal.strsignal(os.WTERMSIG(status)) if os.WIFSIGNALED(status) else "an exit"
        answer(key, {"ran": False, "error": f"it crashed ({how})"})


def try_imports(modules: list[str]) -> None:
    """Imports the installed modules in a child, and stops at the first failure.

    Each module is reported before its import, so that a crash can be attributed to it.
    """
    present = [name for name in modules if find(name.split(".")[0] + "/__init__.py")
               or find(name.split(".")[0] + ".py")]
    pid = os.fork()
    if pid == 0:
        for name in present:
            answer("imports", {"module": name, "error": "The process ended during the import."})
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
    sherpa, ctranslate2 = find("sherpa_onnx-*.dist-info"), find("ctranslate2/version.py")
    if not (torch or onnx or sherpa or ctranslate2):
        return NO_FRAMEWORK
    answer("program", sys.executable)
    answer("installed", distributions())
    answer("compat", [os.path.basename(path)[len("libcuda.so."):]
                      for path in glob.glob("/usr/local/cuda/compat/libcuda.so.*.*")])
    if torch:
        answer("torch", read_torch(torch[0]))
    if onnx or sherpa:
        answer("onnx", with_missing_libraries(read_onnx(onnx[0])) if onnx
               else read_sherpa(sherpa[0]))
    if ctranslate2:
        answer("ctranslate2", with_missing_libraries(read_ctranslate2(ctranslate2[0])))
    try_imports(modules.split())
    if backend not in ("cpu", *PROVIDERS):
        return 0
    if torch:
        try_kernel("torch_kernel", run_torch, backend, uuid, address)
    if onnx:
        try_kernel("onnx_kernel", run_onnx, backend, uuid, address)
    if ctranslate2:
        try_kernel("ctranslate2_kernel", run_ctranslate2, backend, uuid, address)
    return 0


if __name__ == "__main__":
    # Redirect stdout to stderr, so that a library's output cannot corrupt the JSON.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.exit(main(*sys.argv[1:]))
