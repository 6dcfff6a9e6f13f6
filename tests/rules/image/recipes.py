"""Containerfiles as a user might have written them."""

from hosts.written import audit

APT = "apt-get update && apt-get install -y --no-install-recommends"
TOOLS = "libvulkan-dev glslc spirv-headers"
MESA = "libvulkan1 mesa-vulkan-drivers"
VULKAN = ("--device", "igpu", "--backend", "vulkan")


def staged(build="cmake -B build -DGGML_VULKAN=ON", tools=TOOLS, base="ubuntu:24.04",
           last=f"RUN {APT} {MESA}", builder="ubuntu:24.04"):
    """Return a two-stage Containerfile. The build command is on line 4, the last FROM on line 5."""
    return (f"FROM {builder} AS build\nRUN {APT} \\\n  build-essential cmake {tools}\n"
            f"RUN {build} && cmake --build build\nFROM {base}\n{last}\n"
            "COPY --from=build /build/bin/ /app/\n")


def image(host, content, *args):
    return audit(host, content, *args, name="Containerfile")


def cuda_staged(options="", release="12.8.1"):
    return staged(f"cmake -DGGML_CUDA=ON {options} .", "",
                  f"nvidia/cuda:{release}-runtime-ubuntu22.04", "",
                  f"docker.io/nvidia/cuda:{release}-devel-ubuntu22.04")


def hip_staged(options, last=""):
    base = "rocm/dev-ubuntu-24.04:7.2-complete"
    return staged(f"cmake -DGGML_HIP=ON {options} .", "", base, last, base)
