tts-preflight-generate(1)

# NAME

tts-preflight-generate - write the unit or Compose file, udev rule and build flags

# SYNOPSIS

*tts-preflight generate* [_OPTION_]... *--output-dir* _DIR_|*--print* _PART_

# DESCRIPTION

Writes a deployment for one engine. The same options on the same host give identical
files. If several devices are usable, choose one with *--device*.

It writes nothing and exits 1 if the device is missing, the engine does not fit, a model is
bad, or the container name or port is taken. It also leaves edited files alone. *--force*
overrides both. Other faults of the host are only reported, on standard error. It exits 2
for text that a unit cannot represent: a newline, an empty argument, a lone *;*, a colon in
a *--volume* path, or a slash in a name.

A directory holds one unit. Replaced files keep their owner and, unless they are private,
their mode. Symbolic links are followed. Either all files are replaced or none. SIGKILL can
leave a mix, marked by _generate.unfinished_; _install.sh_ then refuses to run until you
generate again.

# FILES

_NAME_ is the value of *--unit*. Files that are not needed are omitted.

_NAME_.container
	The Quadlet for Podman. It waits for one device and passes it by a stable udev link, or for
	NVIDIA by CDI. The service stops when the device disappears. It selects the Vulkan driver
	(a loader before 1.3.234, as in Ubuntu 22.04, ignores this), mounts models read-only under
	_/models_, disables swap, and makes the engine the OOM killer's first choice. A model that
	was not given gets an _/EDIT-ME_ placeholder. Downloads go to a named volume; for Piper,
	*--volume* _DIR_:/data replaces it. Only keys that the host's Podman knows are used, or
	those of 4.4 if the version is unknown.

compose.yaml
	The same for Docker, as project *tts-preflight-*_NAME_, so that it is separate from your
	own projects. The udev rule keeps a copy of the device node in a directory that is mounted
	as _/dev/dri_, because Docker would keep a link's own name. Rootless Docker gets an ACL,
	and userns-remap may need *userns_mode: host*. Swap is disabled by an unreachable
	*mem_limit* with an equal *memswap_limit*, unless you set your own limit.

_NAME_.service
	For Docker, it waits for the device, runs the gate and starts Compose, because
	Docker does not retry a device that is late at boot. The snap and Docker Desktop
	get no unit; use *--print compose*.

	For *--runtime none*, it is a sandboxed system unit that runs as *--user*, or with
	*--rootful* as a dynamic user (as root if only root can open the device). Models are under
	_/run/NAME/models_, and data is in _/var/lib_. It can open only its own device; an NVIDIA
	GPU is selected by *CUDA_VISIBLE_DEVICES*. With *--exec*, you must set the listening
	address in that command line yourself.

99-_NAME_.rules
	The udev rule, which matches the PCI address and creates a link such as
	_/dev/tts_engine_gpu_. The link is named after the unit, with underscores for hyphens and
	dots. The CPU needs no rule, and NVIDIA normally needs none.

_NAME_-build.env
	*CMAKE_ARGS*, *BUILD_PACKAGES*, *RUN_PACKAGES* or *PIP_ARGS*, for
	*podman build --build-arg-file*. With Podman 4.4, pass each line by *--build-arg*.

_NAME_.deployment.json
	The options used, without secrets; see _deployment.schema.json_.

_NAME_.secrets.env, _NAME_.arguments.env, .env
	The first holds private environment variables. The second, or _.env_ for Compose, holds
	private values that the unit refers to as *${*_VARIABLE_*}*. Your own _.env_ is never
	overwritten, even with *--force*.

_NAME_.json
	The engine's own configuration.

install.sh
	See *tts-preflight-install*(1).

# OPTIONS

See also *tts-preflight*(1) and *generate --help*.

*--print* _PART_
	Print one part, without the private files. *quadlet*, *compose*, *service*, *udev* and
	*config* are whole files. *devices* is the *AddDevice* and group lines, and *dropin* is
	every device setting, for an existing unit. *cmake*, *build-packages* and *run-packages*
	are lists of words, which *containerfile* puts together. *pip* installs a framework for
	this GPU. For *cdi*, see *CDI*. Under Podman, *compose* is written for podman-compose. If
	*--unit* is installed, *dropin* also lists the lines there that a drop-in cannot undo.

*--json*
	Print *changed*, *written*, *files* (each with a *state* of new, changed, same or removed),
	*options* (*old*, *new*) and *not_carried* (*file*, *line*, *key*, *what*, *needs_force*).
	*changed* says whether any file differs, and does not affect the exit status.

*--image* _IMAGE_
	The default is the published tag that suits the GPU and driver, or else
	*localhost/*_ENGINE_*:latest*. PyTorch on ROCm also gets *MIOPEN_FIND_MODE=2*, a volume
	for MIOpen's cache, and any *HSA_OVERRIDE_GFX_VERSION* that a published tag needs.

*--base* _IMAGE_
	A Debian, Ubuntu or Fedora base for the build. The default is *ubuntu:24.04*, or a CUDA or
	ROCm base that supports the GPU. An unsuitable CUDA base is refused. A base with *cuda* or
	*rocm* in its name is assumed to have that toolkit.

*--port* _PORT_
	The port on the host. The default is the profile's.

*--listen* _ADDRESS_
	The IPv4 or IPv6 address to publish on. Other hosts cannot reach the default, 127.0.0.1.
	With *--network host*, the engine itself binds this address.

*--publish* [_ADDRESS_:]_PORT_:_PORT_
	Replaces *--port* and *--listen*. Without an address, other hosts can connect. May be
	repeated.

*--entrypoint* _PATH_
	The server's path in the image or, with *--runtime none*, on the host. For a Python
	engine that runs from a source tree, give the venv's Python or *uvicorn*.

*--workdir* _DIR_
	The working directory; only with *--runtime none*. For an engine that runs from a
	source tree, the default is the directory that contains the venv.

*--exec* _WORDS_
	Replace the profile's command line. Words are split as in a shell, without
	expansion. The image's entrypoint is kept.

*--arg* _WORD_
	Append a word to the command line, as in *--arg --length-scale --arg 1.2*. Refused for
	secrets, and for engines that use their image's command line.

*--voice* _NAME_
	Piper's default voice: one of the *--model* files (by default the first), or a voice to
	download. *generate* warns about a name that the engine cannot download.

*--volume*, *--env*, *--after*
	May be repeated. A volume source starting with *~/* or *%h/* is in the home directory
	of the service's account.

*--env-file* _FILE_
	Private environment variables, in Compose's _.env_ syntax. They are copied, so the file
	need not stay. Use it for any secret that has an ordinary name and form.

*--self-path* _PATH_
	The path of this program on the target host, for the gate. The default comes from the
	census, or is _/usr/local/bin/tts-preflight_.

*--diff*
	Show what would change, and write nothing. This needs *diff*(1).

# ENGINES

*explain* _ENGINE_ has each engine's notes. In particular:

- *speaches* and *localai* download Kokoro at the first start, unless you give *--exec*
  or mount a model directory.
- *gpt-sovits* needs a recording of the voice: *--model voice.wav*.
- *fish-speech* needs a model directory.
- The need of *coqui* is that of its default model, so give *--need* for XTTS.
- *pocket-tts* and *chatterbox-tts-api* need an image that you build.
- Builds of *qwentts* differ in their options, so generate again after a rebuild, with the
  image on the host. If the program cannot be read, as with *--census*, it gets no
  *--device*, and a newer build then picks the one GPU that it sees, or else the CPU.

# STARTING FROM EXISTING FILES

*--from* _DIR_ reuses a deployment's saved options, and by default writes to the same
directory. New options win, and *--env*, *--volume*, *--after* and *--arg* add to
the saved ones. A variable with the same name, or a volume with the same target, is replaced. To drop an option, edit _NAME_.deployment.json. Generating over a directory lists the options that changed
or were dropped.

*--from* also migrates your own Quadlet, Compose file or systemd service file, and rewrites
its device settings. It picks the speech engine, or *--service*. Your file is not changed
and the old service is not stopped; *generate* prints the command for that. While the old
service holds the port, *--force* lets you write and read the new files first. A Compose
override file is read too. A directory is refused if a new _compose.yaml_ would hide your
own Compose file.

Within one format, your other settings are kept (under *kept* in the saved options) and
override the defaults. An option such as *--image*, *--publish* or *--exec* replaces its
kept counterpart. Comments are lost, paths become absolute, and anchors are resolved. A
service without a container keeps its account and gets no generated sandbox, because nothing
says where it writes.

A Compose service moves to its own project, without *depends_on*, *links*, *profiles* or
replicas. Volumes and networks keep their names. A shared network becomes external, so that
your other services still reach the engine by name. Their project must have been started
once. *service:*_NAME_ becomes *container:*_NAME_.

*--runtime* converts to another format. The image, command, environment, mounts, ports, one
network and the options that both runtimes share (such as the user, capabilities, limits and
labels) are carried over. Data in named volumes is not. A service file that runs *docker
run* or *podman run* is always converted.

Every dropped setting is listed. If one confines the service or makes it reachable, such as
a limit, a sandbox setting or a second network, *generate* writes nothing and exits 1 unless
*--force* is given.

# SECRETS

These values are private:

- every variable from an env file, _.env_ or *--env-file*, and arguments that _.env_ fills
  in;
- from a file that others cannot read: every variable, and every argument except options,
  numbers, paths, plain URLs and the words of the built-in profiles;
- anything that looks like a credential by its name, such as *HF_TOKEN*, or its form, such
  as a URL with a token or a long run of letters and digits.

They are written only to files with mode 0600, and appear as *(secret)* in all output.
*--diff* only names a private file that would change. The unit and the saved options can
therefore be shared.

To change a secret, edit its file and run _install.sh_ again. If the file is
missing, *--from* takes the value from your environment. If a migrated setting may contain a
secret, the unit is private too, the setting is saved in _NAME_.kept.json, and *--print* is
refused.

Any user can see process arguments and loaded units, so prefer environment variables.
An image, port, user or path from _.env_ is not hidden. Numbers, paths and ordinary
engine arguments are hidden only after a credential's name. In a pasted log, secrets are
recognized only by name and form.

# ACCESS

*--access* chooses how a rootless service opens its device nodes:

*auto*
	*none* if that works, otherwise *group*, or *acl* for a node without a group to join.
	An installed *acl* or *world* is kept.

*none*
	The service already has access.

*group*
	The user joins the node's group. This needs crun and a restart of the user's
	service manager, which stops all of that user's services.

*acl*
	The udev rule adds an ACL. This works with runc and needs no restart, and the container
	runs as its own root. A seat logout removes user ACLs, so the user's private group gets one
	too; without such a group, seat access to that node is disabled and *generate* warns.

*world*
	Mode 0666.

*acl* and *world* do not apply to NVIDIA's nodes, which udev does not manage.

# THE GATE

Before each start, the unit runs *check --gate*. It blocks the start if the device is wrong,
missing or inaccessible, or the need certainly does not fit. The reason and fix go to the
journal (*journalctl --user -u* _NAME_ for a rootless service), and the unit retries every
15 seconds. The need is stored in the unit, so generate again for another model.

Unknown results never block. The gate only warns where the limit is uncertain: Vulkan
budgets, HIP's pool, MIG, partitions, ZFS's cache, a Radeon that can spill to GTT, host
RAM beside a discrete card, Arc cards, WSL2, and NVIDIA GPUs without VRAM.

# CDI

*--print cdi* prints a spec for one AMD or Intel GPU, or an NPU, including _/dev/kfd_ with
*--backend hip*. The spec version is 0.3.0, or 0.5.0 if the name starts with a digit. For
NVIDIA, use *nvidia-ctk*. The CDI name ends in the value of *--unit*, or has the form
*tts-preflight/gpu=pci-0000-c5-00.0*.

A spec contains node numbers, which can change at boot, so do not store it
in _/etc/cdi_. Create a file named after the device instead:

```
mkdir -p /etc/tts-preflight/cdi.d
echo 'OPTIONS=--backend hip --unit tts' >/etc/tts-preflight/cdi.d/0000:c5:00.0.conf
udevadm trigger --action=add -s drm -s accel
podman run --device tts-preflight/gpu=tts IMAGE
```

_tts-preflight-cdi@.service_ then keeps a spec in _/run/cdi_ while the device exists.
Hexagon's nodes have fixed names, so they do not need this. Docker reads specs from version
28.2, or from 25 with *features.cdi*. A spec gives a rootless container no additional
permissions.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-install*(1), *podman-systemd.unit*(5)
