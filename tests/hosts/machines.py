"""Constructed hosts that the tests of diff, metrics and redaction share."""

from hosts import GiB, Host, MiB, reference_host

ODD_NAME = 'GPU "two\\n" {a="b"},\n# HELP\x1b[31m é'


def deploy(host, device, user="tts", unit="tts-engine"):
    """Install a unit with the gate that a generated one has."""
    directory = ("/etc" if user == "root" else f"/home/{user}/.config") + "/containers/systemd"
    return host.write(f"{directory}/{unit}.container", (
        "[Container]\nImage=localhost/engine\n[Service]\n"
        "ExecStartPre=/usr/local/bin/tts-preflight check --gate --engine qwentts --backend vulkan"
        f" --device {device.id} --need 4GiB --unit {unit}\n"))


def engine(host, user="tts", unit="tts-engine"):
    return host.process("tts-server", user=user, unit=f"{unit}.service", container=True)


def strix_halo(directory):
    host = reference_host(directory)
    host.igpu.temperature(52)
    deploy(host, host.igpu)
    engine(host).open(host.igpu, gtt=3 * GiB)
    return host


def nvidia_server(directory):
    host = Host(directory)
    host.gpu = host.nvidia(render=False)
    host.podman()
    host.cdi(host.gpu)
    deploy(host, host.gpu, user="root")
    host.gpu.tenant(engine(host, user="root"), vram=900 * MiB)
    return host


def intel_laptop(directory):
    host = Host(directory)
    host.intel_gpu().vulkan()
    host.intel_npu(used=300 * MiB)
    host.nvidia().sleep()
    return host


def arm_board(directory):
    host = Host(directory)
    host.hexagon()
    host.hexagon(core=1, state="offline")
    host.rknpu()
    return host


def troubled(directory):
    host = Host(directory)
    host.pci("0000:03:00.0", "1002:744c")
    host.amdgpu().vulkan(fault="crash")
    host.nvidia(nvml=False)
    host.memory(available=None)
    return host


def odd_names(directory):
    host = Host(directory)
    gpu = host.amdgpu()
    for manifest in ("radeon_icd.x86_64.json", "twin.json"):
        gpu.vulkan(manifest=manifest, name=ODD_NAME, driver=ODD_NAME, driver_version=ODD_NAME)
    host.nvidia(name=ODD_NAME)
    host.platform('odd"\\id.npu', "odd").add_accel("odd")
    host.process("a", unit='odd\\x2d"name.service').open(gpu, gtt=MiB)
    return host


ALL = [Host, strix_halo, nvidia_server, intel_laptop, arm_board, troubled, odd_names]
