"""What is installed: Vulkan drivers, NVML, XRT, Podman, Docker and CDI specs.

A mock's fault is "hang", "crash", "flood" or "chatter"; a Vulkan driver can also "refuse" to start.
"""

import json
import re

from .root import BUILD, LIBDIR, PROGRAM, GiB

_VULKAN_TYPES = ["other", "integrated", "discrete", "virtual", "cpu"]
_VULKAN_DRIVERS = {
    "amdgpu": ("radeon_icd.x86_64.json", "radv", "AMD Radeon Graphics (RADV)"),
    "nvidia": ("nvidia_icd.json", "NVIDIA", "{name}"),
    "i915": ("intel_icd.x86_64.json", "Intel open-source Mesa driver", "Intel(R) Graphics"),
    "xe": ("intel_icd.x86_64.json", "Intel open-source Mesa driver", "Intel(R) Graphics"),
}


def _usual_heaps(gpu):
    if not gpu.integrated:
        return [(gpu.vram[0], gpu.vram[0] - gpu.vram[1], True), (32 * GiB, 32 * GiB, False)]
    if gpu.driver != "amdgpu":
        return [(32 * GiB, 28 * GiB, True)]
    # RADV reports two thirds of an APU's memory as device-local.
    total = gpu.gtt[0] + gpu.vram[0]
    free = total - gpu.gtt[1] - gpu.vram[1]
    local, budget = -(-total * 2 // 3 // 4096) * 4096, free * 2 // 3 // 4096 * 4096
    return [(total - local, free - budget, False), (local, budget, True)]


STORE = """case "$*" in
"image inspect"*) cat /.mock/images; echo "Error: No such image" >&2; exit ;;
"network inspect"* | "volume inspect"*) echo []; echo "Error: no such object" >&2; exit 1 ;;
run*--help) echo Usage:; exit ;;
compose*config*) exit ;;
esac"""


def faulty_layer():
    """The files that install tests/mocks/faulty-layer.c, keyed by their installed path."""
    library = f"{LIBDIR}/libVkLayer_faulty.so"
    return {library: BUILD / "mocks/faulty-layer.so",
            "/usr/share/vulkan/implicit_layer.d/faulty.json": json.dumps({
                "file_format_version": "1.1.0",
                "layer": {"name": "VK_LAYER_TEST_faulty", "type": "GLOBAL", "library_path": library,
                          "api_version": "1.3.0", "implementation_version": "1",
                          "description": "Computes wrongly",
                          "disable_environment": {"NO_FAULTS": "1"},
                          "device_extensions": [{"name": "VK_EXT_pci_bus_info",
                                                 "spec_version": "2"}]}})}


class Software:
    def _install_mock(self, name, path):
        self.write(path, (BUILD / f"mocks/{name}.so").read_bytes())

    def install(self, path="/usr/local/bin/tts-preflight"):
        """Put the program where a unit can find it."""
        self.link(path, PROGRAM)

    def vulkan_driver(self, manifest, fault=None, directory="/usr/share/vulkan/icd.d"):
        """Install a Vulkan driver with no device yet, or change its fault. Returns its settings."""
        library = f"{LIBDIR}/libvulkan_{manifest.removesuffix('.json')}.so"
        self._install_mock("vulkan", library)
        self.write(f"{directory}/{manifest}", json.dumps({
            "file_format_version": "1.0.0",
            "ICD": {"library_path": library, "api_version": "1.3.0"}}))
        settings = self.settings.setdefault(f"{library}.json", {"devices": []})
        settings.update(manifest=manifest, fault=fault)
        return settings

    def vulkan(self, gpu, heaps=None, budget=True, pci=True, drm=True, manifest=None, fault=None,
               kind=None, api=(1, 3), **more):
        """Make a Vulkan driver report a GPU. A second call replaces the first.

        heaps are (size, budget, device_local), by default what the real driver would report.
        budget, pci and drm enable those extensions. more may set name, driver, driver_version and
        max_allocation.
        """
        usual, driver, name = _VULKAN_DRIVERS.get(gpu.driver, ("other_icd.json", "other", "GPU"))
        address = [int(n, 16) for n in re.split("[:.]", gpu.id)] if ":" in gpu.id else None
        entry = {
            "id": gpu.id, "driver": driver, "name": name.format(**vars(gpu)),
            "driver_version": getattr(gpu, "version", "Mesa 25.0.7"),
            "type": _VULKAN_TYPES.index(kind or ("integrated" if gpu.integrated else "discrete")),
            "api_version": api[0] << 22 | api[1] << 12, "max_allocation": 4 * GiB - 4,
            "heaps": [dict(zip(("size", "budget", "device_local"), heap))
                      for heap in heaps or _usual_heaps(gpu)],
            "budget": budget, "drm": drm and {"minor": gpu.render and gpu.render.minor},
            "pci": pci and address and dict(zip(("domain", "bus", "device", "function"), address)),
            **more}
        settings = self.vulkan_driver(manifest or usual, fault)
        settings["devices"] = [d for d in settings["devices"] if d["id"] != gpu.id] + [entry]
        return entry

    def lavapipe(self, manifest="lvp_icd.x86_64.json"):
        """Install the real machine's software Vulkan driver."""
        self.library("libvulkan_lvp.so")
        self.write(f"/usr/share/vulkan/icd.d/{manifest}", json.dumps({
            "file_format_version": "1.0.0",
            "ICD": {"library_path": f"{LIBDIR}/libvulkan_lvp.so", "api_version": "1.3.0"}}))

    def lavapipe_as(self, gpu):
        """Make lavapipe pose as the GPU, with the fault that $FAULT selects."""
        self.lavapipe(_VULKAN_DRIVERS[gpu.driver][0])
        for place, source in faulty_layer().items():
            self.write(place, source if isinstance(source, str) else source.read_bytes())
        self.env.update(PCI_ADDRESS=gpu.id, VK_LOADER_LAYERS_ENABLE="VK_LAYER_TEST_faulty")

    def nvml(self, version="580.178.04", status=0, fault=None, cuda=13000):
        """Install or change NVML. status is the result of nvmlInit: 18 for a version mismatch."""
        self._install_mock("nvml", f"{LIBDIR}/libnvidia-ml.so.{version}")
        self.link(f"{LIBDIR}/libnvidia-ml.so.1", f"libnvidia-ml.so.{version}")
        settings = self.settings.setdefault("/.mock/nvml.json", {"devices": {}})
        settings.update(status=status, fault=fault, cuda=cuda)
        return settings

    def xrt(self, version="2.25.0", prefix="/opt/xilinx/xrt", plugin=True, errno=0, fault=None):
        """Unpack XRT, or with prefix="/usr" install it. errno makes opening the device fail."""
        directory = LIBDIR if prefix == "/usr" else f"{prefix}/lib"
        self._install_mock("xrt", f"{directory}/libxrt_coreutil.so.{version}")
        self.link(f"{directory}/libxrt_coreutil.so.2", f"libxrt_coreutil.so.{version}")
        self._vacate(f"{directory}/libxrt_driver_xdna.so.2")
        if plugin:
            self.write(f"{directory}/libxrt_driver_xdna.so.2", "")
        self.settings["/.mock/xrt.json"] = {"errno": errno, "fault": fault}
        self.xrt_smi(prefix=prefix)

    def xrt_smi(self, tests=None, status=0, output="", then="", prefix="/opt/xilinx/xrt"):
        """Set the behavior of `xrt-smi validate`. `then` is shell code that runs before it exits.

        tests maps a name to its status and log, and is False for a run that writes no report.
        """
        if tests is None:
            tests = {"gemm": ("PASSED", {"Details": "TOPS: 51.0"}),
                     "latency": ("PASSED", {"Details": "Average latency: 52.0 us"}),
                     "throughput": ("PASSED", {"Details": "Average throughput: 78000.0 op/s"})}
        # xrt-smi's JSON writer prints an empty list as an empty string.
        entries = [{"name": name, "status": verdict, "log": log or ""}
                   for name, (verdict, *log) in (tests or {}).items()]
        self.write("/.mock/validate.json",
                   json.dumps({"logical_devices": [{"tests": entries}] if entries else ""}))
        self.write("/.mock/validate.txt", output)
        save = "" if tests is False else 'cat /.mock/validate.json >"$2"'
        self.script(f"{prefix}/bin/xrt-smi", f'while [ "$1" != -o ]; do shift; done\n{save}\n'
                    f"cat /.mock/validate.txt\n{then}\nexit {status}")

    def podman(self, version="5.4.2", runtime="crun", helpers=None, script=None):
        """Install a mock Podman, with `runtime` as the only OCI runtime.

        script is shell code that handles every call except --version. helpers defaults to the
        helper programs that this version needs.
        """
        if helpers is None:
            helpers = ("newuidmap", "slirp4netns" if version < "5" else "pasta")
        answer = f'[ "$1" != --version ] || {{ echo "podman version {version}"; exit; }}'
        self.script("/usr/bin/podman", f"{answer}\n{script or 'exit 1'}")
        for name in ("crun", "runc", "newuidmap", "pasta", "slirp4netns"):
            self._vacate(f"/usr/bin/{name}")
            if name in (runtime, *helpers):
                self.write(f"/usr/bin/{name}", "", mode=0o755)

    def cdi_refresh(self, settings=""):
        """Enable the service by which NVIDIA's toolkit writes a spec at every boot."""
        unit = self.write("/usr/lib/systemd/system/nvidia-cdi-refresh.service", "")
        self.link("/etc/systemd/system/multi-user.target.wants/nvidia-cdi-refresh.service", unit)
        self.write("/etc/nvidia-container-toolkit/nvidia-cdi-refresh.env", settings)

    def cdi(self, *gpus, path="/etc/cdi/nvidia.yaml", version="0.5.0", driver_version=None):
        """Write a CDI spec like those of nvidia-ctk. A different driver_version makes it stale."""
        def nodes(indent, *paths):
            return "".join(f"{' ' * indent}- path: {node}\n" for node in paths)

        library = f"{LIBDIR}/libcuda.so.{driver_version or gpus[0].version}"
        self.write(f"{LIBDIR}/libcuda.so.{gpus[0].version}", "")
        names = [*((f'"{i}"', [gpu]) for i, gpu in enumerate(gpus)),
                 *((gpu.uuid, [gpu]) for gpu in gpus), ("all", gpus)]
        devices = "".join(
            f"- name: {name}\n  containerEdits:\n    deviceNodes:\n"
            + nodes(4, *(n.path for gpu in some for n in (gpu.node, gpu.card, gpu.render) if n))
            for name, some in names)
        return self.write(path, f"---\ncdiVersion: {version}\nkind: nvidia.com/gpu\n"
                          f"devices:\n{devices}containerEdits:\n  deviceNodes:\n"
                          + nodes(2, "/dev/nvidiactl", "/dev/nvidia-uvm")
                          + f"  mounts:\n  - hostPath: {library}\n    containerPath: {library}\n")

    def docker(self, version="28.3.2", compose="2.38.2", mode="rootful", runtimes=(), cdi=None,
               running=True, containers=(), desktop=None, **info):
        """Install a mock Docker client, which logs each call in /tmp/docker.calls.

        cdi defaults to this Docker version's default. containers is what `docker inspect` prints.
        """
        if cdi is None:
            cdi = tuple(map(int, version.split(".")[:2])) >= (28, 2)
        security = {"rootless": ["name=rootless"], "userns-remap": ["name=userns"]}.get(mode, [])
        self.write("/.mock/docker/info", json.dumps({
            "ServerVersion": version, "Runtimes": {name: {} for name in ("runc", *runtimes)},
            "DefaultRuntime": "runc", "CgroupDriver": "systemd", "SecurityOptions": security,
            "CDISpecDirs": ["/etc/cdi", "/var/run/cdi"] if cdi else [],
            "DockerRootDir": "/var/lib/docker" + "/231072.231072" * (mode == "userns-remap"),
            "OperatingSystem": "Docker Desktop" if desktop else "Debian", **info}))
        self.write("/.mock/docker/version", f"Docker Desktop {desktop} (1)\n")
        self.write("/.mock/docker/container", json.dumps(containers))
        self.write("/.mock/docker/ps", "".join(
            f"{c['Id']} {c['Name'][1:]} " + ", ".join(
                f"0.0.0.0:{bound[0]['HostPort']}->{port}"
                for port, bound in c["HostConfig"]["PortBindings"].items()) + "\n"
            for c in containers))
        self._vacate("/.mock/docker/compose")
        if compose:
            self.write("/.mock/docker/compose", f"{compose}\n")
        self.script("/usr/bin/docker", 'echo "$*" >>/tmp/docker.calls\ncat "/.mock/docker/$1"')
        self.write("/tmp/docker.calls", "", mode=0o666)
        socket = (f"/run/user/{self.uid('tts')}" if mode == "rootless" else "/run") + "/docker.sock"
        self._vacate(socket)
        if running:
            self.write(socket, "", mode=0o666)

    def images(self, **images):
        """Make the mock Podman and Docker accept every definition, and report these images.

        Each value is a tag with the image's settings, such as ("localhost/a:1", {"User": "1"}).
        """
        self.write("/.mock/images", json.dumps([
            {"Id": f"sha256:{index:064}", "RepoTags": [tag], "Os": "linux", "Architecture": "amd64",
             "Config": {"Entrypoint": ["/engine"], **config},
             "GraphDriver": {"Data": {"UpperDir": f"/.mock/layers/{name}/upper",
                                      "LowerDir": f"/.mock/layers/{name}/lower"}}}
            for index, (name, (tag, config)) in enumerate(images.items())]))
        for name in images:
            self.mkdir(f"/.mock/layers/{name}/upper")
            self.write(f"/.mock/layers/{name}/lower/engine", "", mode=0o755)
        self.mkdir("/var/lib/containers/storage")
        for client in map(self.path, ("/usr/bin/docker", "/usr/bin/podman")):
            if client.exists():
                interpreter, _, script = client.read_text().partition("\n")
                client.write_text(f"{interpreter}\n{STORE}\n{script}")

    def nvidia_toolkit(self, version="1.17.8", no_cgroups=False):
        self.write("/usr/bin/nvidia-container-runtime-hook", "", mode=0o755)
        self.script("/usr/bin/nvidia-ctk", f"echo NVIDIA Container Toolkit CLI version {version}")
        self.write("/etc/nvidia-container-runtime/config.toml",
                   "[nvidia-container-cli]\n" + "#" * (not no_cgroups) + "no-cgroups" " = true\n")

    def podman_compose(self, version="1.3.0"):
        self.script("/usr/bin/podman-compose", "exit 1")
        self.write("/usr/lib/python3/dist-packages/podman_compose.py",
                   f'import os\n\n__version__ = "{version}"\n')
