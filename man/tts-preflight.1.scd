tts-preflight(1)

# NAME

tts-preflight - get a text-to-speech engine onto the right GPU or NPU

# SYNOPSIS

*tts-preflight*++
*tts-preflight* [*check*] [_OPTION_]...++
*tts-preflight suggest* [_OPTION_]...++
*tts-preflight census* [_OPTION_]...++
*tts-preflight generate* [_OPTION_]... *--output-dir* _DIR_ | *--print* _PART_++
*tts-preflight audit* [_OPTION_]... [_FILE_|_DIR_]...++
*tts-preflight try* [_OPTION_]... [_FILE_|_DIR_]++
*tts-preflight verify* [_OPTION_]...++
*tts-preflight status* [_OPTION_]... [_NAME_]...++
*tts-preflight fleet* [_OPTION_]... _CENSUS_|_DIR_...++
*tts-preflight diff* _OLD_ _NEW_++
*tts-preflight explain* [_RULE_|_ENGINE_|_TABLE_]

# DESCRIPTION

An engine under Podman, Docker or systemd can start on the wrong card, or fall
back to the CPU, and look healthy. *tts-preflight* finds that out before the
first start, writes the files that prevent it, and proves afterwards where the
engine runs.

It needs no root. It writes only where it is told to, takes no lock, starts no
daemon, starts an engine only in *try*, and wakes no sleeping device unless that device is named. Vendor code runs in child
processes under a deadline, so a driver that hangs or crashes costs one finding.
What it cannot read is unknown, never a pass.

An option that a command has no use for is refused. Where a setting is given
twice the later one counts, and a line on standard error says so; a second
*--census* is refused.

# COMMANDS

With no argument at all, it prints the devices and what *status* prints, and exits as
*status* does. If it finds no speech engine, it suggests a few. With options alone, it
runs *check*.

*check*
	Says which device the engine can use, whether it fits, and whether the
	service can open it. Every failure comes with its fix. The rules are in
	*tts-preflight-rules*(7).

*census*
	Lists every GPU and NPU, its memory, and who holds it. See
	*tts-preflight-census*(5).

*suggest*, *generate*, *audit*, *try*, *verify*, *status*, *fleet*, *diff*
	Each has a page of its own, such as *tts-preflight-generate*(1).

*explain*
	Describes a rule, a family of rules, an engine, a profile's file or a table,
	with the files that it comes from; see *tts-preflight-data*(5). Alone, it lists
	them.

# THE SIX QUESTIONS

*check*, *audit*, *try*, *status* and *verify* answer the same questions about each
service, by every rule for which they have evidence.

[[ *starts*
:[ Will it start? The file, the runtime, the image, the entry point, ports and networks.
|  *device*
:  Does it get its device? Nodes, access, toolkits, and variables that hide a GPU.
|  *code*
:  Does it have code for that device? The framework, the architecture and the driver.
|  *data*
:  Does it have its data? Its model files, and the paths that it reads and writes.
|  *fits*
:  Does it fit? Its memory, beside its neighbors and under its own limit.
|  *speaks*
:  Does it speak, and fast enough?

An answer is yes (*ok*), no (*FAIL*) or open (*?*). It is yes only when a rule that
decides that question has passed, or when the question does not apply, as *code* on
the CPU. The verdict is "Ready" only when the first five are yes. With no failure
and some open, it is "No fault found", followed by the command that settles the
rest; the exit status is 0 for both. A finding that only follows from another is
shown under *--verbose*. On a terminal, the lines are wrapped.

# THE HOST

*--device* _SELECTOR_
	A PCI address (the domain is optional), a platform device's name, a node or
	a link to one, a driver, a vendor, an architecture such as *gfx1151*, a
	UUID, *HTP*_N_ for a Hexagon core, *igpu*, *dgpu* or *npu*; or else a part of
	its name, such as *3090*, *radeon* or *arc*. *cpu* is *--backend cpu*. It must
	match one device. That device may be woken, and *check* and *generate* load no
	other's driver. Left out, *check* recommends one.

*--user* _NAME_, *--rootful*
	Whose service is judged. The default is the caller's, or under *sudo*(8)
	its caller's; for root it is a rootful one.

*--census* _FILE_
	Use the output of *census --json*, or with *-* standard input, and probe
	nothing. The service is the one that the census describes. Models are still
	read here.

*--skip* _PROBE_
	Leave a probe out. The slow ones are *vulkan*, *podman* and *docker*;
	*census --verbose* lists them all. May be repeated.

*--timeout* _SECONDS_
	Each probe's deadline. The default is 5, and longer for *--measure*, *--remote*,
	*--python* and *--probe-image*.

*--wake*
	Probe sleeping devices too.

*--xrt-prefix* _DIR_
	Where AMD's XRT is unpacked. By default _/opt/xilinx/xrt_ is tried, and then
	the distribution's.

# THE DEPLOYMENT

*--from* _FILE_|_DIR_
	Start from a saved deployment, or from a Quadlet, Compose file or service of
	your own. See *STARTING FROM WHAT IS THERE* in *tts-preflight-generate*(1).

*--service* _NAME_
	The service to take, where *--from* has several. The default is the speech engine.
	*check* judges what *generate* would write, so it leaves a question open if the
	file itself fails it.

*--engine* _NAME_|_FILE_
	A built-in engine or a profile of your own; see *tts-preflight-profile*(5).
	The default is the one that *--image* is known as, or else *qwentts*.

*--backend* *vulkan*|*cuda*|*hip*|*xdna*|*hexagon*|*rknn*|*cpu*
	The default is the best that the engine has for the device.

*--model* _FILE_|_DIR_
	A GGUF file, any shard of one, or a folder. For an engine that takes files, its
	own are found in the folder. May be repeated, in any order.
	The need is then the peak of the longest request: the weights, the KV cache,
	the profile's allowance for compute buffers, and 600 MiB for CUDA itself. Only headers are read. For *piper* it is a voice's _.onnx_
	file, with its _.onnx.json_ beside it. For *inflect*, _libespeak-ng.so.1_ and the
	folder _espeak-ng-data_ may be given too, in place of the system's.

*--need* _SIZE_
	The need outright. *4GiB*, *4G* and *4096MiB* count in 1024s, *3.5GB* in
	1000s. A bare number is bytes, and is refused below 1 MiB. With neither this
	nor a model, the profile's typical need is used.

*--reserve* _SIZE_
	Headroom to leave for a neighbor that is not loaded yet.

*--bandwidth* _SIZE_[/s]
	How fast the chosen device reads its memory, such as *45GB/s*, for a forecast
	where it cannot be measured.

*--runtime* *podman*|*docker*|*none*
	What runs the engine. The default is Docker where only that is installed,
	and otherwise Podman. *none*, or *--no-container*, is a bare binary or venv.

*--access* *auto*|*none*|*group*|*acl*|*world*
	How the service gets its nodes. See *tts-preflight-generate*(1), which also
	has the options that describe the container.

*--unit* _NAME_
	The unit's name, by default *tts-engine*. What a running unit of that name
	holds counts as free, since a redeploy stops it first. If it is installed, it
	supplies what the options leave out: for *check* unless *--engine* names another
	engine, and for *generate* when there is no *--engine*.

# CHECK AND CENSUS

*--strict*
	Have *check* or *audit* fail on a warning or an unknown too.

*--gate*
	Run only the rules that should keep an engine from starting: a wrong or
	missing device, a node that will not open, and no fit. Unknown never blocks,
	and neither Podman nor Docker is run. Without *--runtime*, it is a Quadlet's.

*--passes* _PATH_|_CDI-NAME_
	What the unit passes to the container. *check* fails if it is not the
	chosen device.

*--probe-image*
	Look from inside *--image*, or at the build of *--entrypoint*. See *THE IMAGE PROBE*.

*--remote*
	Ask the registry about an image that is yet to be pulled. It excludes *--census*.
	See *THE REGISTRY*.

*--python* _PATH_
	Look at the frameworks of a venv, or of that interpreter, and run
	a kernel on the device. It implies *--runtime none*. See *FRAMEWORKS*.

*--measure*
	Measure how fast the device is, for a forecast, and check the results that its
	Vulkan driver computes. See *SPEED*.

*--validate*
	Run *xrt-smi validate*, which loads the XDNA NPU. It does not run while
	someone holds an NPU context or a *--lock*, unless *--force* is given.
	*--validate-timeout* _SECONDS_ is its deadline, by default 300.

*--lock* _FILE_
	Show who holds a lock file, for how long that process has lived, whether it
	has a device open, and who waits. May be repeated.

*--redact*
	Have *census* leave out host, user and process names, UUIDs and serial
	numbers. The result still replays to the same verdict.

# OUTPUT

*--format* *text*|*json*|*prometheus*, *--json*
	See *tts-preflight-report*(5), *tts-preflight-census*(5) and
	*tts-preflight-metrics*(7).

*--format nfd*
	Have *census* write labels for Kubernetes' Node Feature Discovery. They are
	listed in _docs/fleets.md_.

*--output* _FILE_
	Write there, all or nothing. A file that is replaced keeps its owner and
	permissions, and a symbolic link is followed.

*--verbose*
	Show passes and details too.

*--help*, *--version*

# HEADROOM

[[ *Device*
:[ *Headroom*
|  AMD APU, Vulkan
:  free GTT or available RAM, whichever is less, plus the free carve-out
|  AMD APU, HIP
:  one of those two parts, by the pool that the kernel gives HIP
|  Other integrated GPU (GB10 and Jetson too), NPU
:  available RAM
|  Discrete GPU
:  free VRAM, less what a Radeon has evicted and will bring back
|  NVIDIA GPU in MIG mode
:  the free VRAM of one instance
|  Partitioned AMD Instinct
:  what is free in the first partition
|  CPU
:  available RAM, or what the service's cgroup leaves

Available RAM is MemAvailable, plus the kernel's pool of GPU pages and the part
of ZFS's cache that can be evicted. Swap never counts. The GTT ceiling is the
smaller of the GTT size and the TTM limit. For Vulkan, its budgets win where
they come to less, but on an APU they are a quota and not memory. The MIG
instance is the one whose UUID is given to *--device*, or else the one with most
room.

The check fails when the need is above the headroom, and warns when under 1 GiB
or a tenth of it would be left.

A sleeping Radeon, a partition and an Arc card on i915 do not tell an ordinary
user how much is in use. Where other users' processes are hidden too, the
headroom is unknown until the check is run as root.

The gate refuses only a need that is sure not to fit. It warns, and lets the
engine start, when the limit is a Vulkan budget, HIP's pool, a MIG instance, a
partition or the size of ZFS's evictable part; when a Radeon's GTT would take
the rest; when only the host's RAM is short for an engine on a discrete card; and
on an Arc card, under WSL2 and on an NVIDIA GPU without VRAM.

# SPEED

*--measure* loads a device for about a second, in a child with a deadline of 20
seconds or a longer *--timeout*. Its buffer takes at most a third of the free
memory. *check* measures only the device that it has chosen. *census* measures
the one that *--device* names, or else the CPU and each GPU that is awake. A GPU
is measured through Vulkan, and the CPU on the cores that the service may use.
If other work got in the way, the figures are marked as low, with the reason.

From those figures, now or out of a saved census, *speed.realtime* forecasts the
real-time factor: the time of a synthesis over that of its audio. It gives a
range, what limits it, and what would help. It fails only when even the hopeful
end is over 1, never on a low figure, and never in the gate. Among measured devices
that fit, a clearly faster one is recommended.

Without Vulkan, the forecast goes by *--bandwidth*, or by what NVIDIA's driver says
of its memory. It covers qwentts, zonos2, llama and neutts-ryzenai.
_docs/forecast.md_ has the method and the error.

# DOCKER

Docker is asked through its own client, at the socket that *DOCKER_HOST*, the
account's context or its rootless daemon gives. A daemon that is stopped, is on
another machine, or is closed to the caller is not asked, and *docker.version*
is then unknown; for a service that exists, a stopped daemon is a failure. Unless that daemon is rootless, the service is root's whoever
asks.

An NVIDIA GPU is planned by CDI where Docker has that on and a spec names the
GPU; else by the runtime *nvidia*, for Vulkan, the snap, or a toolkit from 1.18;
else by a request. Where systemd would take a request's nodes back at a reload,
they are named too. _/dev/nvidiaN_ is then the one node number in a generated
file, and the gate stops the engine if it comes to be another GPU's.

# WSL2 AND LXC

Under WSL2, an NVIDIA GPU is planned for CUDA. What is missing or too old there
is mended on Windows, and the fix says so.

An LXC container has no udev, so nodes are passed by their own names and no rule
is written. A device whose node is there is preferred. For a node that is
missing, or whose owner is not mapped, the fix is a *pct set* line for the
Proxmox host.

# THE IMAGE PROBE

*check --probe-image* starts a throwaway container of *--image*, as the
service's account, with the planned devices, groups and environment. It has no
network, nothing is pulled, and volumes are read-only. The engine is not run.
In its place runs a helper that needs only glibc 2.35, and tells:

- whether each node opens;
- whether the image has a Vulkan loader and a driver, and which devices and
  heaps they give;
- whether the engine's device 0 is the chosen device;
- whether the engine's program, its backend library and eSpeak load;
- whether that program has the options that the unit gives it;
- whether the Vulkan driver gives known answers, and whether ggml's
  *test-backend-ops* passes, where the image has it; see _docs/correctness.md_;
- what its Python has of PyTorch, ONNX Runtime and CTranslate2; see *FRAMEWORKS*.

The container is removed on a time-out or Ctrl-C too. Only the account itself
or root can look into that account's images. The deadline is 120 seconds for an
engine with ggml or Python, unless *--timeout* gives another.

With *--runtime none*, the helper runs on the host, outside the unit's sandbox. It
looks at the program that *--entrypoint* names, and runs both tests of results.

# THE REGISTRY

With *--remote*, *check* and *audit* read an image's manifest and configuration
through *skopeo*(1), or else *docker buildx*. No layer is downloaded. They tell
whether the tag exists for this processor, whether it fits the runtime's disk,
which user it runs as and which CUDA driver it requires. The other rules then
judge the container with that user and the image's variables. Which GPUs it has
code for cannot be told this way.

The tool's own logins and settings apply. Root runs skopeo as a rootless Podman
account while that has a session. A missing tool, a denied login or a timeout
leaves *starts* open. Each of two rounds of questions has 20 seconds, unless
*--timeout* gives another.

No registry is asked about an image that is built here, one that is present and
will not be pulled again, or a name without a registry under Podman.

# FRAMEWORKS

*image.framework* says whether an image or a venv holds code for the GPU and its
driver. It names its evidence, which from weakest to best is:

. The image's name and tag, for the known engines and *pytorch/pytorch*. A tag
  such as *latest* moves, so 365 days after the table's date, by the census's
  time, it is unknown. A pulled image's *CUDA_VERSION* outranks the table.
. A Containerfile's *pip*, *uv*, *poetry* and *conda* lines, with the
  requirements, project and lock files that it copies. An install that pins no
  version gets whatever is newest, so it is unknown, or at worst warns. So is one
  that cannot be read, such as a Git URL or a script, unless a later pin decides.
  Only the dependencies of common speech packages are known, and a Python that
  is not named is assumed to be 3.10 to 3.13.
. With *--probe-image* or *--python*, the installed files, and then a sum, a
  matrix product, a lookup and a convolution on the device. Only a kernel that ran is a
  pass. The deadline is 120 seconds, unless *--timeout* gives another.

faster-whisper is judged by CTranslate2, whose kernel is a conversion between
types. *image.bounds* fails pairs of packages that are known not to work together.

In an image, Python is sought in *PATH* and in the usual places of a venv.
*--python* runs the venv's own code, as the service's account if root asks, with
*--env* and the caller's *CUDA_VISIBLE_DEVICES*, *HSA_OVERRIDE_GFX_VERSION* and
*LD_LIBRARY_PATH*.

A fix keeps the release if some build of it serves the GPU, and otherwise takes the
nearest that does. It replaces PyTorch's whole family, from one index. For Strix Halo,
Strix Point, Jetson and Rockchip's NPU, it names the vendor's own wheels.

The tables of wheels are _rules/data/frameworks.json_ in the source, and a
profile can add rows. A release that they do not hold is unknown. For a ggml
program that the Containerfile builds, the answer is that of *image.backend*,
*image.architecture* and *image.cuda*.

# EXIT STATUS

*0*
	Nothing failed.

*1*
	A check failed, or for *diff* something changed.

*2*
	Bad usage or unusable input. One line on standard error names the cause.

*3*
	*verify* found no fault, but could not prove all that it ran; or *audit*
	found nothing to check.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off. Colour is used only on a terminal.

*VK_DRIVER_FILES*
	The Vulkan manifests to probe, in place of the installed ones.

# LIMITS

A census may be 64 MiB; a profile, unit, rules file or Containerfile 1 MiB; a
GGUF header 1 GiB; a child's output or an HTTP reply 256 MiB. A Compose project
may have 1 MiB in a file, 100,000 values with all that aliases repeat, 64 levels
of nesting, and 16 of *include* or *extends*.

Other users' processes are seen only by root. Where they are missed, the output
says so.

# EXAMPLES

Will these models fit on the integrated GPU, for the user tts?

```
tts-preflight --user tts --device igpu \\
    --model talker.gguf --model codec.gguf
```

Check another host from here:

```
ssh HOST tts-preflight census --json | tts-preflight --census -
```

# SEE ALSO

*podman-systemd.unit*(5), *udev*(7)
