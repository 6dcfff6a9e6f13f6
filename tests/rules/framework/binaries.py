"""Made-up packages, whose libraries have the sections that the probe and measure_wheels.py read."""

import re
import struct


def fatbin(targets):
    entries = b""
    for kind, arch, suffix in re.findall(r"(sm|compute)_(\d+)([af]?)", targets):
        flags = {"": 0, "a": 1 << 20, "f": 1 << 21}[suffix] | 0x11
        # The payload contains the magic number, to trip up a reader that merely searches for it.
        payload = struct.pack("<II", 0xBA55ED50, 0)
        entries += struct.pack("<HHIQ12xI8xQ16x", 2 if kind == "sm" else 1, 0x101, 64,
                               len(payload), int(arch), flags) + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries + bytes(8)


def library(*fatbins, needed="", constants=""):
    names = b"\0" + "".join(f"{name}\0" for name in needed.split()).encode()
    sections = {
        ".dynstr": names,
        ".dynamic": b"".join(struct.pack("<qQ", 1, names.index(f"\0{name}\0".encode()) + 1)
                             for name in needed.split()) + bytes(16),
        ".rodata": "".join(f"\0{word}\0" for word in constants.split()).encode(),
        **({".nv_fatbin": b"".join(map(fatbin, fatbins))} if fatbins else {})}
    titles = sections[".shstrtab"] = "\0".join(["", *sections, ".shstrtab", ""]).encode()
    body, headers = b"", b""
    for title, content in sections.items():
        headers += struct.pack("<I20xQQ24x", titles.index(f"{title}\0".encode()), 64 + len(body),
                               len(content))
        body += content
    return struct.pack("<4s36xQ10xHHH", b"\x7fELF", 64 + len(body), 64, len(sections),
                       len(sections) - 1) + body + headers


def distribution(name, version, *requirements):
    return {f"{name.replace('-', '_')}-{version}.dist-info/METADATA":
            "".join(f"Requires-Dist: {line}\n" for line in requirements)}


def torch(version, cuda=None, targets="", hip=None, before="\0"):
    return {**distribution("torch", version),
            "torch/version.py": f"__version__ = '{version}'\ncuda: Optional[str] = {cuda!r}\n"
                                f"hip: Optional[str] = {hip!r}\n",
            "torch/lib/libtorch_python.so": f"\0cub_sm_100\0{before}{targets}\0"}


def onnxruntime_gpu(version, *fatbins, cuda="13.0", links_cudnn=True):
    major = cuda.split(".")[0]
    needed = f"libcublas.so.{major} libcudart.so.{major} libcuda.so.1 libc.so.6"
    return {**distribution("onnxruntime-gpu", version, f"nvidia-cudnn-cu{major}~=9.0"),
            "onnxruntime/__init__.py": f'__version__ = "{version}"\n',
            "onnxruntime/capi/build_and_package_info.py":
                f"package_name = 'onnxruntime-gpu'\ncuda_version = '{cuda}'\n",
            "onnxruntime/capi/libonnxruntime_providers_cuda.so":
                library(*fatbins, needed=needed + " libcudnn.so.9" * links_cudnn)}


def ctranslate2(version, *fatbins, needed=""):
    return {**distribution("ctranslate2", version),
            "ctranslate2/version.py": f'__version__ = "{version}"\n',
            f"ctranslate2.libs/libctranslate2-1f.so.{version}":
                library(*fatbins, needed=needed, constants="libcublas.so.12")}
