"""--python on a constructed GPU, with a real Python and made-up packages."""

import sys

import pytest

from hosts import Report
from hosts.root import LIBDIR

from .binaries import ctranslate2, distribution, onnxruntime_gpu, torch

PYTHON = "python%d.%d" % sys.version_info[:2]
CUDA_13 = "libcublas.so.13 libcudart.so.13"
CPU_ONNX = {**distribution("onnxruntime", "1.32.0"), "onnxruntime/capi/__init__.py": "",
            "onnxruntime/__init__.py": '__version__ = "1.32.0"\n'}
# Just enough of the modules for the probe's kernels to give the right results.
NUMPY = {"numpy.py": """
float32 = None
def array(values, kind=None): return values if hasattr(values, "tolist") else Array(values)
class Array(list):
    def tolist(self): return list(self)
    def to(self, where): return self
    to_device = to
"""}
WHISPER = {**CPU_ONNX, **NUMPY, **distribution("faster-whisper", "1.2.1"),
           **ctranslate2("4.7.0", "sm_75 compute_75"), "ctranslate2/__init__.py": """
class Device: cpu = cuda = None
class DataType: float16 = float32 = None
class StorageView: from_array = to_device = staticmethod(lambda array: array)
def get_cuda_device_count(): return 1
def get_supported_compute_types(device): return {"float16"}
"""}
TORCH = {"torch/__init__.py": """
import types
from operator import add, mul
class Tensor:
    def __init__(self, rows, dtype=None): self.rows = rows
    def to(self, device): return self
    def round(self): return self
    def tolist(self): return self.rows
    def sum(self, axis): return Tensor([sum(row) for row in self.rows])
    def __getitem__(self, order):
        return Tensor([self.rows[i] for i in order.rows]) if order else self
    def __add__(self, other):
        return Tensor([[*map(add, *pair)] for pair in zip(self.rows, other.rows)])
    def __matmul__(self, other):
        return Tensor([[sum(map(mul, row, column)) for column in zip(*other.rows)]
                       for row in self.rows])
def conv1d(x, w):
    return Tensor([[[sum(sum(map(mul, row[i:], taps)) for row, taps in zip(x.rows, w.rows[0]))
                     for i in range(6)]]])
space = types.SimpleNamespace
tensor, float32 = Tensor, None
nn = space(functional=space(conv1d=conv1d))
cuda = space(init=list, device_count=lambda: 1, get_arch_list=list,
             get_device_properties=lambda index: space(name="GPU"))
"""}


def gpu_torch(version):
    return {**TORCH, **torch(version, "12.4", "sm_75 sm_80 sm_90")}


@pytest.fixture
def check(host):
    host.nvidia()
    host.program("python3")
    host.link(f"/usr/lib/{PYTHON}", f"/.usr/lib/{PYTHON}")
    host.library("libffi.so.8")

    def run(files, *args, libraries=""):
        for name, content in files.items():
            host.write(f"/srv/packages/{name}", content)
        for name in libraries.split():
            host.link(f"{LIBDIR}/{name}", "libffi.so.8")
        return Report(host.run("check", "--json", "--rootful", "--python", "/usr/bin/python3",
                               "--env", "PYTHONPATH=/srv/packages", "--backend", "cuda", *args))

    return run


def code(report):
    return report["services"][0]["questions"]["code"]["answer"]


def test_onnx_runtimes_own_library_outranks_the_table(check):
    finding = check(onnxruntime_gpu("1.32.0", "sm_100f sm_120a"),
                    libraries=f"{CUDA_13} libcudnn.so.9").rule("image.framework")
    assert finding["status"] == "fail"
    assert "has code for sm_100f sm_120a, and none that runs" in finding["message"]


@pytest.mark.parametrize("links_cudnn, effect", [(True, "falls back to the CPU"),
                                                 (False, "fail with NOT_IMPLEMENTED")])
def test_onnx_runtime_without_cudnn(check, links_cudnn, effect):
    files = onnxruntime_gpu("1.32.0", "sm_75 compute_75", links_cudnn=links_cudnn)
    finding = check(files, libraries=CUDA_13).rule("image.framework")
    assert finding["status"] == "fail"
    assert "needs libcudnn.so.9," in finding["message"] and effect in finding["message"]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:200],
                                    lambda data: data[:40] + b"\xff" * (len(data) - 40)])
def test_a_damaged_library_has_no_architectures(check, damage):
    files = onnxruntime_gpu("1.32.0", "sm_120a")
    name = "onnxruntime/capi/libonnxruntime_providers_cuda.so"
    finding = check({**files, name: damage(files[name])}).rule("image.framework")
    assert finding["status"] == "fail" and finding["evidence"]["python"]["onnx"]["targets"] is None


@pytest.mark.parametrize("right, wrong, operation", [
    ("zip(*other.rows)]", "other.rows]", "a matrix product"),
    ("self.rows[i] for", "self.rows[i - 1] for", "indexing"),
    ("row[i:], taps", "row[i:], taps[::-1]", "a convolution")])
def test_a_wrong_index_in_pytorch_is_caught(check, right, wrong, operation):
    files = gpu_torch("2.8.0")
    files["torch/__init__.py"] = files["torch/__init__.py"].replace(right, wrong)
    finding = check(files).rule("image.framework")
    assert finding["status"] == "fail" and f"wrong results for {operation}" in finding["message"]


def test_faster_whisper_is_judged_by_ctranslate2(check):
    without = check(WHISPER).rule("image.framework")
    assert without["status"] == "fail" and "4.7.0 needs libcublas.so.12" in without["message"]

    report = check(WHISPER, libraries="libcublas.so.12")
    assert "CTranslate2 4.7.0 ran a kernel" in report.rule("image.framework")["message"]
    assert code(report) == "yes" and report.rules("fail") == set()


def test_an_older_ctranslate2_needs_the_rest_of_cudnn(check):
    files = {**WHISPER, **ctranslate2("4.7.0", "sm_75", needed="libcudnn-4f.so.8.9.7")}
    finding = check(files, libraries="libcublas.so.12").rule("image.framework")
    assert finding["status"] == "fail" and "libcudnn_ops_infer.so.8" in finding["message"]
    assert "torch" not in str(finding["fix"])


@pytest.mark.parametrize("beside, libraries, status, said", [
    (distribution("piper-tts", "1.8.0"), "libcublas.so.12", "fail", "onnxruntime 1.32.0 is a"),
    ({**torch("2.8.0"), "torch/__init__.py": ""}, "libcublas.so.12", "warn", "but PyTorch 2.8.0"),
    (gpu_torch("2.8.0"), "", "warn", "but CTranslate2 4.7.0 needs libcublas.so.12")])
def test_faster_whisper_does_not_vouch_for_its_neighbor(check, beside, libraries, status, said):
    report = check({**WHISPER, **beside}, libraries=libraries)
    finding = next(f for f in report["findings"] if f["rule"] == "image.framework")
    assert finding["status"] == status and said in finding["message"] and code(report) != "yes"


@pytest.mark.parametrize("version, args, answer", [
    ("2.6.0", [], "no"), ("2.5.1", [], "yes"),
    ("2.6.0", ["--env", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1"], "yes")])
def test_coquis_tts_needs_an_older_pytorch(check, version, args, answer):
    report = check({**gpu_torch(version), **distribution("TTS", "0.22.0")}, *args)
    assert code(report) == answer and report.status("image.framework") == "pass"
    if answer == "no":
        finding = report.rule("image.bounds")
        assert "tts 0.22.0 needs torch<2.6; with torch 2.6.0" in finding["message"]
        assert "coqui-tts" in finding["fix"]["summary"]


@pytest.mark.parametrize("module, failed", [
    ("raise OSError('Could not load this library: libtorchaudio.so')",
     {"image.imports", "image.bounds"}), ("", set())])
def test_the_import_of_torchaudio_outranks_its_pin(check, module, failed):
    report = check({**gpu_torch("2.8.0"), **distribution("torchaudio", "2.5.1+cu121"),
                    "torchaudio/__init__.py": module})
    assert report.rules("fail") == failed and code(report) == ("no" if failed else "yes")


@pytest.mark.parametrize("package, needs, good, bad", [
    ("transformers 5.15.0", "torch", "2.5.0", "2.4.1"),
    ("coqui_tts 0.27.5", "transformers", "5.0.0", "5.1.0"),
    ("pyannote.audio 3.4.0", "huggingface_hub", "0.36.0", "1.0.0")])
def test_both_sides_of_a_bound(check, host, package, needs, good, bad):
    for version, expected in ((good, "pass"), (bad, "fail")):
        other = gpu_torch(version) if needs == "torch" else distribution(needs, version)
        base = {} if needs == "torch" else gpu_torch("2.8.0")
        report = check({**base, **distribution(*package.split()), **other})
        assert report.status("image.bounds") == expected
        host.remove("/srv/packages")
