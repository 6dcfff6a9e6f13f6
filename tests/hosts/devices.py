"""Accelerators as sysfs, /dev and udev's database show them. Memory is given as (total, used)."""

import itertools
import os
import subprocess

from .root import GiB, KiB, MiB

_GRAPHICS_CORES = {"gfx1151": (11, 5, 1), "gfx1150": (11, 5, 0), "gfx1103": (11, 0, 1),
                   "gfx1100": (11, 0, 0), "gfx1030": (10, 3, 0), "gfx90a": (9, 4, 2)}


class Node:
    """A character device: a plain file, which umockdev presents as one."""

    def __init__(self, host, path, major, minor, mode=0o660, group="render"):
        self.host, self.path, self.major, self.minor = host, path, major, minor
        self.udev = {"tags": [], "links": [], "properties": {}}
        host.write(path, "")
        host.link(f"/dev/.node/{path[5:].replace('/', '_')}", f"{major}:{minor}")
        self.set(mode=mode, owner="root", group=group)

    def set(self, mode=None, owner=None, group=None, acl=(), **udev):
        """Change the device node's permissions or udev data.

        acl holds entries such as "user:tts:rw". udev takes tags, links and properties.
        """
        host, file = self.host, self.host.path(self.path)
        os.chown(file, -1 if owner is None else host.uid(owner),
                 -1 if group is None else host.gid(group))
        if mode is not None:
            file.chmod(mode)
        for kind, name, permissions in (entry.split(":") for entry in acl):
            number = name and (host.uid if kind == "user" else host.gid)(name)
            subprocess.run(["setfacl", "-m", f"{kind}:{number}:{permissions}", file], check=True)
        self.udev.update(udev)
        for link in self.udev["links"]:
            host.link(link, os.path.relpath(self.path, os.path.dirname(link)))
        lines = [*(f"S:{link[5:]}" for link in self.udev["links"]), "I:1",
                 *(f"E:{name}={value}" for name, value in self.udev["properties"].items()),
                 *(f"{kind}:{tag}" for kind in "GQ" for tag in self.udev["tags"]), "V:1\n"]
        host.write(f"/run/udev/data/c{self.major}:{self.minor}", "\n".join(lines))
        return self

    def remove(self):
        """Remove the device node but keep its sysfs entry, as in a container without the device."""
        self.host.remove(self.path)


class Device:
    """An accelerator. .node is the device node that an engine opens.

    .render, .card and .accel are set if the device has such nodes.
    """

    node = render = card = accel = None
    integrated = False
    vram = gtt = (0, 0)

    def __init__(self, host, bus, name, driver, uevent=""):
        self.host, self.id, self.driver = host, name, driver
        self.syspath = f"/sys/devices/{'pci0000:00' if bus == 'pci' else bus}/{name}"
        self.write("uevent", (f"DRIVER={driver}\n" if driver else "") + uevent)
        self.write("power/control", "auto")
        self.write("power/runtime_status", "active" if driver else "unsupported")
        host.link(f"{self.syspath}/subsystem", f"../../../bus/{bus}")
        host.link(f"/sys/bus/{bus}/devices/{name}", f"../../..{self.syspath[4:]}")
        if driver:
            host.link(f"{self.syspath}/driver", f"../../../bus/{bus}/drivers/{driver}")
            host.link(f"/sys/bus/{bus}/drivers/{driver}/{name}", f"../../../..{self.syspath[4:]}")
            host.mkdir(f"/sys/module/{driver.replace('-', '_')}")

    def write(self, attribute, value):
        self.host.write(f"{self.syspath}/{attribute}", f"{value}\n")

    def remove(self, attribute):
        self.host.remove(f"{self.syspath}/{attribute}")

    def sleep(self):
        self.write("power/runtime_status", "suspended")
        return self

    def temperature(self, celsius, limit=100):
        self.write("hwmon/hwmon0/temp1_input", int(celsius * 1000))
        self.write("hwmon/hwmon0/temp1_crit", limit * 1000)

    def monitor(self, enabled=True):
        name = os.path.basename(self.card.path)
        connector = f"{self.syspath}/drm/{name}/{name}-DP-1"
        self.host.class_device("drm", connector, "DEVTYPE=drm_connector\n")
        self.host.write(f"{connector}/enabled", "enabled\n" if enabled else "disabled\n")

    def add_drm(self, name, version=(1, 0), render=True):
        number = next(self.host.drm_numbers)
        self.card = self.host.node("drm", self.syspath, f"dri/card{number}", 226, number,
                                   group="video")
        if render:
            self.node = self.render = self.host.node(
                "drm", self.syspath, f"dri/renderD{128 + number}", 226, 128 + number)
            self.render.set(links=[f"/dev/dri/by-path/pci-{self.id}-render"] * (":" in self.id))
            self._answer(name, version)
        return self

    def add_accel(self, name, version=(1, 0)):
        number = next(self.host.accel_numbers)
        self.node = self.accel = self.host.node("accel", self.syspath, f"accel/accel{number}",
                                                261, number)
        self._answer(name, version)
        return self

    def _answer(self, name, version):
        # The kernel mock's settings for this node. "fault" may be "hang" or "crash".
        self.ioctl = {"name": name, "major": version[0], "minor": version[1]}
        self.host.settings.setdefault("/.mock/nodes.json", {})[self.node.path] = self.ioctl

    def vulkan(self, **options):
        """See Software.vulkan()."""
        return self.host.vulkan(self, **options)

    def fdinfo(self, client, gtt=0, vram=0, engine_ns=0, evicted=0):
        gtt, vram = f"{gtt // KiB} KiB", f"{vram // KiB} KiB"
        fields = {
            "amdgpu": {"drm-total-gtt": gtt, "drm-resident-gtt": gtt, "drm-memory-gtt": gtt,
                       "drm-total-vram": vram, "drm-resident-vram": vram, "drm-memory-vram": vram,
                       "amd-evicted-vram": f"{evicted // KiB} KiB",
                       "drm-engine-compute": engine_ns and f"{engine_ns} ns"},
            "i915": {"drm-total-system0": gtt, "drm-resident-system0": gtt,
                     "drm-resident-local0": not self.integrated and vram,
                     "drm-engine-render": f"{engine_ns} ns", "drm-engine-capacity-video": 2},
            "xe": {"drm-resident-gtt": gtt, "drm-resident-vram0": vram,
                   "drm-cycles-ccs": str(engine_ns), "drm-total-cycles-ccs": 10**12},
            "intel_vpu": {"drm-total-memory": gtt, "drm-resident-memory": gtt},
        }.get(self.driver)
        return self._fdinfo(client, fields) if fields else ""

    def _fdinfo(self, client, fields):
        fields = {"drm-driver": self.ioctl["name"], "drm-client-id": client, "drm-pdev": self.id,
                  **fields}
        return "".join(f"{key}:\t{value}\n" for key, value in fields.items() if value)


class Nvidia(Device):
    instances = ()

    def tenant(self, process, vram=None, busy=0, compute=True, graphics=False):
        """Make NVML list a process, or its caller if given "self". busy is a percentage.

        The returned entry can be changed later.
        """
        entry = {"pid": getattr(process, "pid", process), "bytes": vram, "busy": busy,
                 "compute": compute, "graphics": graphics}
        self.nvml["processes"].append(entry)
        return entry

    def mig(self, *vrams, profile="1g.10gb"):
        """Turn MIG on, with an instance for each (total, used). Returns their NVML mock entries."""
        self.instances = [
            {"uuid": f"MIG-00000000-4444-5555-6666-{i:012x}", "name": f"{self.name} MIG {profile}",
             "total": total, "used": used, "processes": []}
            for i, (total, used) in enumerate(vrams)]
        self.nvml["mig"] = [None, *self.instances]
        return self.instances


class Xdna(Device):
    def context(self, process, completions=0, step=0, buffer_bytes=0, columns=4, pending=0):
        """Add a hardware context, whose counters rise by `step` each time contexts are listed."""
        entry = {"pid": getattr(process, "pid", process), "completions": completions, "step": step,
                 "uid": process.account.uid if hasattr(process, "account") else 0,
                 "buffer_bytes": buffer_bytes, "columns": columns, "pending": pending}
        self.ioctl["contexts"].append(entry)
        return entry

    def fdinfo(self, client, gtt=0, engine_ns=0):
        if (self.ioctl["major"], self.ioctl["minor"]) < (0, 9):
            return ""
        name, heap = self.ioctl["name"], min(gtt, 64 * MiB)
        return self._fdinfo(client, {
            f"{name}-heap-alloc": f"{heap // KiB} KiB",
            f"{name}-internal-alloc": f"{heap // KiB} KiB",
            f"{name}-external-alloc": f"{(gtt - heap) // KiB} KiB",
            "drm-total-memory": f"{(gtt + heap) // KiB} KiB",
            f"drm-engine-{name}": self.ioctl["vendor"] and f"{engine_ns} ns"})


class Devices:
    def __init__(self, directory):
        super().__init__(directory)
        self.drm_numbers, self.accel_numbers = itertools.count(), itertools.count()
        self._misc_numbers, self._kfd_numbers = itertools.count(120), itertools.count(1)
        self._nvidia_numbers = itertools.count()
        self.kfd = self.dma_heap = None

    def class_device(self, subsystem, syspath, uevent=""):
        link = f"/sys/class/{subsystem}/{os.path.basename(syspath)}"
        self.write(f"{syspath}/uevent", uevent)
        self.link(f"{syspath}/subsystem", os.path.relpath(f"/sys/class/{subsystem}", syspath))
        self.link(link, f"../..{syspath[4:]}")

    def node(self, subsystem, parent, name, major, minor, **permissions):
        syspath = f"{parent or '/sys/devices/virtual'}/{subsystem}/{os.path.basename(name)}"
        self.class_device(subsystem, syspath, f"MAJOR={major}\nMINOR={minor}\nDEVNAME={name}\n")
        self.write(f"{syspath}/dev", f"{major}:{minor}\n")
        self.link(f"/sys/dev/char/{major}:{minor}", f"../..{syspath[4:]}")
        if parent:
            self.link(f"{syspath}/device", "../..")
        return Node(self, f"/dev/{name}", major, minor, **permissions)

    def _misc(self, name, **permissions):
        return self.node("misc", None, name, 10, next(self._misc_numbers), **permissions)

    def pci(self, address, pci_id, driver=None, pci_class=0x030000, revision=0, kind=Device):
        """Add a PCI function. On its own, it models a GPU with no driver or bound to "vfio-pci"."""
        device = kind(self, "pci", address, driver, f"PCI_CLASS={pci_class:X}\n"
                      f"PCI_ID={pci_id.upper()}\nPCI_SLOT_NAME={address}")
        for name, value in (("vendor", pci_id[:4]), ("device", pci_id[5:]),
                            ("class", f"{pci_class:06x}"), ("revision", f"{revision:02x}")):
            device.write(name, f"0x{value}")
        return device

    def platform(self, name, driver=None):
        return Device(self, "platform", name, driver)

    def amdgpu(self, address="0000:c5:00.0", arch="gfx1151", gtt=(116733 * MiB, 18523 * MiB),
               vram=(2048 * MiB, 174 * MiB), ttm_limit=None, kfd=True, integrated=True,
               pci_id="1002:1586", render=True, pool=None):
        """Add an AMD GPU, by default the reference host's APU.

        The TTM limit defaults to the GTT size. pool is the size of HIP's memory pool, by default
        what a recent kernel would choose.
        """
        gpu = self.pci(address, pci_id, "amdgpu", 0x038000 if integrated else 0x030000, 0xc1)
        gpu.add_drm("amdgpu", (3, 64), render)
        gpu.integrated, gpu.gtt, gpu.vram, gpu.arch = integrated, gtt, vram, arch
        for name, (total, used) in (("gtt", gtt), ("vram", vram), ("vis_vram", vram)):
            gpu.write(f"mem_info_{name}_total", total)
            gpu.write(f"mem_info_{name}_used", used)
        gpu.write("gpu_busy_percent", 0)
        gpu.write("power_dpm_force_performance_level", "auto")
        gpu.write("pp_dpm_fclk", "0: 400Mhz \n1: 1000Mhz \n2: 2000Mhz *")
        for name, value in zip(("major", "minor", "revision"), _GRAPHICS_CORES.get(arch, ())):
            gpu.write(f"ip_discovery/die/0/GC/0/{name}", value)
        if not integrated:
            gpu.write("board_info", "type : cem")
        self.write("/sys/module/ttm/parameters/pages_limit",
                   f"{(ttm_limit or gtt[0]) // os.sysconf('SC_PAGESIZE')}\n")
        if kfd and render:
            self.kfd = self.kfd or self.node("kfd", None, "kfd", 235, 0)
            nodes = "/sys/class/kfd/kfd/topology/nodes"
            target = int(arch[3:-2]) * 10000 + int(arch[-2], 16) * 100 + int(arch[-1], 16)
            self.write(f"{nodes}/0/properties", "gfx_target_version 0\ndrm_render_minor 0\n")
            node = f"{nodes}/{next(self._kfd_numbers)}"
            pool = pool or (max(vram[0], gtt[0]) if integrated else vram[0])
            self.write(f"{node}/properties",
                       f"gfx_target_version {target}\ndrm_render_minor {gpu.render.minor}\n")
            self.write(f"{node}/mem_banks/0/properties", f"heap_type 1\nsize_in_bytes {pool}\n")
        return gpu

    def amdgpu_discrete(self, address="0000:03:00.0", arch="gfx1100", vram=(24 * GiB, GiB),
                        gtt=(32 * GiB, 0), pci_id="1002:744c", **options):
        return self.amdgpu(address, arch, gtt, vram, integrated=False, pci_id=pci_id, **options)

    def nvidia(self, address="0000:01:00.0", vram=(24 * GiB, GiB), render=True, nvml=True,
               name="NVIDIA GeForce RTX 3090", sm=86, pci_id="10de:2204", version="580.178.04"):
        """Add an NVIDIA GPU.

        .node is /dev/nvidiaN, and .nvml is its entry in the NVML mock. See also Software.nvml().
        """
        gpu = self.pci(address, pci_id, "nvidia", 0x030000 if render else 0x030200, 0xa1, Nvidia)
        minor = next(self._nvidia_numbers)
        gpu.vram, gpu.name, gpu.version = vram, name, version
        gpu.uuid = f"GPU-00000000-1111-2222-3333-{minor:012x}"
        if render:
            gpu.add_drm("nvidia-drm", (0, 0))
        gpu.node, gpu.ctl, gpu.uvm = (
            Node(self, f"/dev/nvidia{suffix}", *numbers, mode=0o666, group="root")
            for suffix, numbers in ((minor, (195, minor)), ("ctl", (195, 255)), ("-uvm", (510, 0))))
        self.write("/sys/module/nvidia/version", f"{version}\n")
        self.write("/proc/driver/nvidia/version",
                   f"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {version}  Release\n")
        self.write(f"/proc/driver/nvidia/gpus/{address}/information",
                   f"Model: \t\t {name}\nGPU UUID: \t {gpu.uuid}\nDevice Minor: \t {minor}\n")
        gpu.nvml = {"name": name, "uuid": gpu.uuid, "minor": minor, "sm": sm, "celsius": 41,
                    "total": vram[0], "used": vram[1], "processes": []}
        if nvml:
            self.nvml(version)["devices"][address] = gpu.nvml
        return gpu

    def jetson(self):
        """Add a Jetson Orin: its GPU, and a display engine that has the only render node."""
        self.platform("13800000.display", "nv_platform").add_drm("nvidia-drm")
        gpu = self.platform("17000000.gpu", "gk20a")
        gpu.node = Node(self, "/dev/nvgpu/igpu0/ctrl", 488, 2, group="video")
        gpu.nvmap = Node(self, "/dev/nvmap", 10, 60, group="video")
        return gpu

    def wsl(self, vram=(12 * GiB, GiB), nvidia=True):
        """Add WSL2's virtual adapter, with or without the libraries of NVIDIA's Windows driver."""
        self.write("/proc/sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2\n")
        self.pci("5f2a:00:00.0", "1414:008e", "dxgkrnl", 0x030200)
        if nvidia:
            self.write("/usr/lib/wsl/lib/libcuda.so.1", "")
            self.nvml()["devices"]["0000:01:00.0"] = {
                "name": "NVIDIA GeForce RTX 4070", "uuid": "GPU-00000000-1111-2222-3333-0000",
                "sm": 89, "total": vram[0], "used": vram[1], "processes": []}
        return Node(self, "/dev/dxg", 10, 127, mode=0o666, group="root")

    def virtio_gpu(self, features):
        """Add a virtio GPU. features gives its first feature bits, such as "11011"."""
        gpu = self.pci("0000:00:05.0", "1af4:1050", "virtio-pci")
        gpu.write("virtio0/features", features.ljust(64, "0"))
        return gpu.add_drm("virtio_gpu")

    def intel_gpu(self, address="0000:00:02.0", driver="i915", pci_id="8086:7d55", vram=(0, 0)):
        """Add an Intel GPU: integrated at the default address, discrete at any other."""
        gpu = self.pci(address, pci_id, driver).add_drm(driver, (1, 6))
        gpu.integrated, gpu.vram = address == "0000:00:02.0", vram
        gpu.ioctl.update(vram_total=vram[0], vram_used=vram[1])
        return gpu

    def intel_npu(self, address="0000:00:0b.0", pci_id="8086:7d1d", used=0):
        npu = self.pci(address, pci_id, "intel_vpu", 0x120000).add_accel("intel_vpu")
        npu.write("npu_memory_utilization", used)
        npu.write("npu_busy_time_us", 0)
        npu.write("npu_max_frequency_mhz", 1400)
        return npu

    def xdna(self, address="0000:c6:00.1", level=(0, 7), vendor=False, firmware="1.1.2.65",
             pci_id="1022:17f0", revision=0x11, iommu=True):
        """Add an AMD NPU. level is the driver's API level; vendor picks the out-of-tree driver."""
        npu = self.pci(address, pci_id, "amdxdna", 0x118000, revision, Xdna)
        npu.add_accel("amdxdna_accel_driver", level)
        npu.ioctl.update(vendor=vendor, firmware=[int(n) for n in firmware.split(".")], columns=8,
                         contexts=[], contexts_limit=6 if pci_id == "1022:1502" else 16)
        npu.write("vbnv", "RyzenAI-npu" + {0x10: "4", 0x11: "5", 0x20: "6"}.get(revision, "1"))
        npu.write("fw_version", firmware)
        if iommu:
            self.mkdir("/sys/kernel/iommu_groups/27")
            self.link(f"{npu.syspath}/iommu_group", "../../../kernel/iommu_groups/27")
        self.write("/sys/module/amdxdna/taint", "OE\n" if vendor else "\n")
        if vendor:
            self.write("/sys/module/amdxdna/version", "2.25.0_20260601,0123abc\n")
        # Krackan loads the firmware of Strix Point.
        folder = f"{pci_id[5:]}_{revision:02x}".replace("17f0_20", "17f0_10")
        directory = f"/lib/firmware/amdnpu/{folder}"
        self.write(f"{directory}/npu.sbin.{firmware}.zst", "")
        self.link(f"{directory}/npu_7.sbin.zst", f"npu.sbin.{firmware}.zst")
        return npu

    def hexagon(self, core=0, state="running", secure=True):
        """Add a Hexagon NPU core, and the host's .dma_heap. Its id is its FastRPC domain."""
        npu = self.platform(f"{0x32300000 + core:x}.remoteproc", "qcom_q6v5_pas")
        processor = f"{npu.syspath}/remoteproc/remoteproc{core + 1}"
        npu.id = f"cdsp{core or ''}"
        self.class_device("remoteproc", processor)
        self.write(f"{processor}/name", f"{npu.id}\n")
        self.write(f"{processor}/state", f"{state}\n")
        if state in ("running", "attached"):
            npu.node = self._misc(f"fastrpc-{npu.id}")
            npu.secure = self._misc(f"fastrpc-{npu.id}-secure") if secure else None
        self.dma_heap = self.dma_heap or self.node("dma_heap", None, "dma_heap/system", 248, 0)
        return npu

    def rknpu(self, misc=False):
        """Add an NPU with Rockchip's own driver, built either for DRM nodes or for DMA heaps."""
        npu = self.platform("fdab0000.npu", "RKNPU")
        self.write("/sys/module/rknpu/version", "0.9.8\n")
        if misc:
            npu.node = self._misc("rknpu")
        else:
            npu.add_drm("rknpu", (0, 9))
        return npu

    def rocket(self, cores=3):
        """Add a Rockchip NPU with the mainline driver."""
        for core in range(cores):
            self.platform(f"fda{0xb + core:x}0000.npu", "rocket")
        return self.platform("rknn").add_accel("rocket")
