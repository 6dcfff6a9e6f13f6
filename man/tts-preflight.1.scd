tts-preflight(1)

# NAME

tts-preflight - get a text-to-speech engine onto the right GPU or NPU

# SYNOPSIS

*tts-preflight* [_COMMAND_] [_OPTION_]...

# DESCRIPTION

*tts-preflight* checks, deploys and verifies text-to-speech engines under Podman, Docker or
systemd. It needs no root, but only root sees other users' processes. Whatever it cannot
read is reported as unknown, never as a pass. Vendor code runs in child processes with a
deadline, so a driver that hangs or crashes affects only one finding. It writes only where
it is told to, starts no daemon, and starts an engine only in *try*.

With no arguments, it prints the devices and the output of *status*, and exits as
*status* does. If it finds no speech engine, it suggests a few. With options but
no command, it runs *check*.

*check*
	Report which device an engine can use, whether it fits, and whether the
	service can open the device.

*census*
	List every GPU and NPU; see *tts-preflight-census*(5).

*explain* [_RULE_|_ENGINE_|_TABLE_]
	Describe a rule (its question, problem, example and fix), a rule family, an
	engine or a data table. With no argument, list them all.

*suggest*, *generate*, *audit*, *try*, *verify*, *status*, *fleet*, *diff*
	Each has its own page, such as *tts-preflight-generate*(1).

*tts-preflight* _COMMAND_ *--help* lists every option that a command accepts, with its
default. These pages add the details. If a setting is given twice, the later one wins,
except that a second *--census* is an error. An option that does not apply to the command is
an error too.

# THE SIX QUESTIONS

Reports answer six questions about each service:

- *starts*: will the runtime start it?
- *device*: can it open its device?
- *code*: does it have code for that device and driver?
- *data*: can it reach its models and other paths?
- *fits*: is there enough memory?
- *speaks*: does it produce speech, fast enough?

An answer is yes (*ok*), no (*FAIL*) or open (*?*). Yes means that a deciding rule
passed, or that the question does not apply. The verdict is "Ready" when the first
five are yes. If nothing failed but some are open, it is "No fault found", with a
command that settles them. Both exit 0.

Cards are called by name, with the address added where two names are the same.

# HOST OPTIONS

*--device* _SELECTOR_
	A PCI address (the domain is optional), platform device, device node or a link to one,
	driver, vendor, architecture such as *gfx1151*, UUID, *HTP*_N_ (a Hexagon core), *igpu*,
	*dgpu*, *npu*, *cpu*, or part of a name such as *3090*. It must match one device. By
	default, *check* recommends one. With this option, *check* and *generate* load no other
	device's driver.

*--wake*
	Probe suspended devices. Otherwise only the one named by *--device* is woken.

*--user* _NAME_, *--rootful*
	The service's account. The default is the caller, or the user who ran
	*sudo*(8). For root, the default is a rootful service.

*--census* _FILE_
	Use saved output of *census --json* instead of probing; *-* is standard input. The
	service's account is the one in the census. Model files are still read locally.

*--skip* _PROBE_
	Skip a probe. The slow ones are *vulkan*, *podman* and *docker*;
	*census --verbose* lists them all.

*--timeout* _SECONDS_
	Each probe's deadline. The default is 5, but 20 for *--measure* and *--remote*,
	and 120 for probing a ggml or Python engine.

*--xrt-prefix* _DIR_
	The location of AMD's XRT, if it is neither _/opt/xilinx/xrt_ nor packaged.

# DEPLOYMENT OPTIONS

*--from* _FILE_|_DIR_, *--service* _NAME_
	Start from a deployment or your own file; see *tts-preflight-generate*(1). *check* then
	tests what *generate* would write. To test the file itself, use *audit*.

*--engine* _NAME_|_FILE_
	A built-in engine or a *tts-preflight-profile*(5). The default is the engine
	recognized from *--image*, or else *qwentts*.

*--model* _FILE_|_DIR_
	A model file, any shard of one, or a directory. May be repeated. For GGUF, the need is the
	peak of the longest request, computed from the header: weights, KV cache, compute buffers
	and 600 MiB for CUDA. A Piper voice needs its _.onnx.json_ beside it. *inflect* also
	accepts _libespeak-ng.so.1_ and _espeak-ng-data_, in place of the system's.

*--need* _SIZE_
	Set the need directly. *4GiB* and *4G* are binary, *3.5GB* is decimal, and a bare
	number is bytes (at least 1 MiB). Without this or a model, the profile's typical
	need is used.

*--backend* *vulkan*|*cuda*|*hip*|*xdna*|*hexagon*|*rknn*|*cpu*
	The default is the engine's best backend for the device.

*--runtime* *podman*|*docker*|*none*
	The default is Podman, unless only Docker is installed. *none*, or
	*--no-container*, runs a program or venv directly under systemd.

*--reserve* _SIZE_
	Headroom to leave for another program that is not loaded yet.

*--unit* _NAME_
	The unit's name, by default _tts-engine_. Memory held by a running unit of that name counts
	as free, because a new deployment stops it first. An installed one supplies missing options
	to *check*, unless *--engine* differs, and to *generate*, unless *--engine* is given.

# OTHER OPTIONS

*--measure*
	Load the device for about a second, using at most a third of its free memory, to forecast
	the speed and test the Vulkan driver's results. *census* measures the CPU and every awake
	GPU, unless *--device* is given. Figures disturbed by other work are marked as low, and
	never cause a failure. See _docs/forecast.md_. Among measured devices that fit, a clearly
	faster one is recommended.

*--bandwidth* _RATE_
	The device's memory bandwidth, such as *45GB/s*, for a forecast where it cannot
	be measured.

*--gate*, *--passes* _PATH_|_CDI-NAME_
	Run only the rules that should block a start, without calling Podman or Docker; see *THE
	GATE* in *tts-preflight-generate*(1). *--passes* names the device that the unit passes,
	which must be the chosen one. Without *--runtime*, the gate assumes Podman.

*--lock* _FILE_
	Show which process holds a lock file, its age, whether it has a device open, and
	who is waiting. May be repeated.

*--validate*
	Run *xrt-smi validate* on an XDNA NPU. Without *--force*, it does not run while
	the NPU or a *--lock* file is in use. *--validate-timeout* sets its deadline.

*--format* *text*|*json*|*prometheus*|*nfd*, *--json*
	See *tts-preflight-report*(5), *tts-preflight-census*(5) and *tts-preflight-metrics*(7).
	*nfd* makes *census* write Kubernetes labels; see _docs/fleets.md_.

*--output* _FILE_
	Write the result atomically, keeping the file's owner and mode and following a
	symbolic link.

*--verbose*
	Also show passes, advice, and findings that are caused by another.

*--version*
	Print the version.

# HEADROOM

[[ *Device*
:[ *Headroom*
|  AMD APU, Vulkan
:  the smaller of free GTT and available RAM, plus the free carve-out
|  AMD APU, HIP
:  whichever of those two parts the kernel gives HIP
|  Other integrated GPU (including GB10 and Jetson), NPU
:  available RAM
|  Discrete GPU
:  free VRAM, minus what a Radeon has evicted
|  MIG
:  free VRAM of the named instance, or of the emptiest
|  Partitioned Instinct
:  free VRAM of the first partition
|  CPU
:  available RAM, within the cgroup's limit

Available RAM is MemAvailable plus the kernel's GPU page pool and ZFS's evictable cache,
never swap. GTT is capped by the TTM limit. A smaller Vulkan budget takes precedence,
although on an APU it is a quota and not free memory. The check fails if the need exceeds
the headroom, and warns if less than 1 GiB or a tenth would remain. For a suspended Radeon,
a partition, or an Arc card on i915, the headroom may be unknown without root.

# SHARED MEMORY

*audit*, *status* and *try* also recognize speech-to-text servers
(wyoming-faster-whisper, linuxserver's faster-whisper, whisper.cpp) and LLM servers
(Ollama, llama.cpp, vLLM). The rule *memory.shared* adds up the services on each
device, and the report draws a bar with a segment for each. A running service
counts by the memory that it holds. Otherwise its need is estimated:

- Whisper: the named model's weights at its precision, plus an overhead.
- Ollama: its largest downloaded model, plus an overhead.
- vLLM: its *--gpu-memory-utilization* share of the card, or the model's weights if those
  exceed the card and the model is not split or offloaded. The weights are estimated from a
  size such as 70B in the model's name. Whether vLLM itself fits otherwise stays undecided,
  because a name shows neither a model's experts nor its KV cache.
- llama.cpp: from its model file.

A need that cannot be estimated is shown as unknown. *explain servers* prints the
figures.

A known server without a container can see every GPU, and is assumed to use the likeliest
one. A known speech-to-text server that is passed a GPU but runs on the CPU gets an
*engine.cpu* warning.

# RUNTIMES

Docker is queried through its client, using *DOCKER_HOST*, the account's context or its
rootless daemon. A stopped, remote or inaccessible daemon is not queried, and
*docker.version* is then unknown. A stopped daemon is a failure for an existing service.
Unless the daemon is rootless, the service belongs to root, whoever runs the check.

Under Docker, an NVIDIA GPU is passed by CDI where possible; otherwise by the
*nvidia* runtime (for Vulkan, the snap, or toolkit 1.18 and later); otherwise by a
device request. Where a systemd reload would revoke a requested GPU,
_/dev/nvidiaN_ is listed too, and the gate checks that the number is still right.

Under WSL2, an NVIDIA GPU uses CUDA, and driver fixes apply to Windows. LXC has no udev, so
device nodes are passed by their own names, and fixes are *pct set* commands for the Proxmox
host. No udev rule is written there.

# THE IMAGE PROBE

*check --probe-image* runs a helper in a temporary container of *--image*, with the planned
account, devices and environment. It has no network, pulls nothing, mounts volumes
read-only, and needs glibc 2.35. The engine is not started, and the container is removed
even after a timeout or Ctrl-C. The helper checks:

- that each device node opens, and that Vulkan's device 0 is the chosen device;
- that the engine's program and libraries load, and that it has the planned options;
- that the driver and ggml compute correctly (see _docs/correctness.md_);
- the Python frameworks.

Only the account itself or root can probe an account's images. With
*--runtime none*, the helper inspects *--entrypoint* on the host, outside the unit's
sandbox.

# THE REGISTRY

With *--remote*, *check* and *audit* read an image's manifest and configuration with
*skopeo*(1) or *docker buildx*, using their logins. This shows whether the tag exists and
fits on the disk, its user and environment, and the CUDA driver that it requires, but not
which GPUs it supports. No layer is downloaded. A missing tool, denied login or timeout
leaves *starts* open. Root runs skopeo as the rootless Podman account, if that account has a
session.

Images that are built locally or will not be pulled are not queried, nor are short
names under Podman. *--remote* excludes *--census*.

# FRAMEWORKS

*image.framework* checks that PyTorch, ONNX Runtime or CTranslate2 has code for the
GPU. Its evidence, from weakest to strongest, is:

. The image's name and tag; see _docs/wheels.md_. A pulled image's *CUDA_VERSION*
  takes precedence.
. A Containerfile's *pip*, *uv*, *poetry* and *conda* commands, with the files that they
  read. An unpinned or unreadable install is unknown, or at worst a warning. An unnamed
  Python is assumed to be 3.10 to 3.13. Dependencies are known only for common speech
  packages.
. With *--probe-image* or *--python*, the installed files and test kernels. Only a
  kernel that ran on the device passes.

In an image, Python is looked for in *PATH* and the usual venv locations. faster-whisper is
checked through CTranslate2.

*--python* _PATH_ names a venv or an interpreter, and implies *--runtime none*. It executes
the venv's code, as the service's account if root runs it, with *--env* and the caller's
*CUDA_VISIBLE_DEVICES*, *HSA_OVERRIDE_GFX_VERSION* and *LD_LIBRARY_PATH*.

A fix keeps the release if one of its builds supports the GPU, and otherwise picks
the nearest release or the vendor's own wheels. It replaces PyTorch together with
torchaudio, torchvision and torchcodec. A release that is not in the tables is unknown.

# EXIT STATUS

0 if nothing failed, 1 if a check failed, and 2 for bad usage or input. With status 2, one
line on standard error names the cause. With *--strict*, warnings and unknowns also fail.
*audit*, *try* and *verify* exit 3 when they cannot reach a conclusion, and *diff* exits 1
when something changed; see their pages.

# ENVIRONMENT

*NO_COLOR* disables colour. *VK_DRIVER_FILES* selects the Vulkan manifests to probe.

# LIMITS

A census may be 64 MiB, a GGUF header 1 GiB, a child's output 256 MiB, and any
configuration file 1 MiB. A Compose project may have 100,000 values after expanding
aliases, 64 levels of nesting, and 16 levels of *include* or *extends*.

# EXAMPLE

```
ssh HOST tts-preflight census --json | tts-preflight --census - --engine kokoro
```

# SEE ALSO

*tts-preflight-rules*(7), *tts-preflight-report*(5), *tts-preflight-metrics*(7),
_docs/glossary.md_
