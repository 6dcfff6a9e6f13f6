tts-preflight-generate(1)

# NAME

tts-preflight-generate - write the unit or Compose file, udev rule and build flags

# SYNOPSIS

*tts-preflight generate* [_OPTION_]... *--output-dir* _DIR_++
*tts-preflight generate* [_OPTION_]... *--print* _PART_

# DESCRIPTION

Writes the files that make an engine's first start work. They hold no time stamp
and no node number, so one host always gives the same bytes.

Among several usable devices it never guesses: name one with *--device*. When
the plan is impossible (no such device, no fit, a bad model) it exits 1 and
writes nothing. So it does when another container has the name or another program
a port, and it prints the command that frees it. Other faults of the host are shown on standard error.

Text that a unit cannot carry is refused with exit 2: a newline, an empty
argument, a lone *;*, a colon in a *--volume* path, a slash in a name.

# FILES

_NAME_ is *--unit*. A directory serves one unit. A file that you have edited is
not overwritten. A file that is replaced keeps its owner and permissions, unless it
is private, and a symbolic link stays while its target is written.

After a full disk or a signal, either all the files are new or none is. SIGKILL
can leave a mix, with the file _generate.unfinished_ beside it; _install.sh_
then refuses to install until *generate* has run again.

_NAME_.container
	For Podman. Passes one device: through a udev link such as _/dev/tts_engine_gpu_, or
	for NVIDIA through CDI, by UUID where known. It waits for the device and
	stops with it, names the Vulkan driver and the engine's device so that a
	missing GPU is an error, mounts the models read-only under _/models_,
	publishes the port on loopback, keeps the engine out of swap, and offers the engine to the OOM killer
	before its neighbors. It uses only keys that the host's Podman knows, and
	those of 4.4 when the version is unknown. A model that was not named gets a
	placeholder under _/EDIT-ME_. A Vulkan loader before 1.3.234, as in Ubuntu
	22.04, ignores the choice of driver.

	Builds of qwentts.cpp differ in their options. If the program can be read, on the
	host or in a local image, it gets those that it has, so generate again after a
	rebuild. Otherwise, as with *--census*, it gets *--codec-chunk-dur* on a GPU, and
	no *--device*, without which a newer build picks the one GPU that it sees, or else
	the CPU.

	An engine that downloads files gets a named volume for them. For *piper* it
	is _NAME_-data, mounted at _/data_, and holds the voices. To keep them in a
	directory of yours, give *--volume* _DIR_:/data.

compose.yaml
	For Docker, with the same promises. Its project is *tts-preflight-*_NAME_, so that it
	is never one of yours. It has no privilege, and drops three
	capabilities. On a host with swap, an unreachable *mem_limit* with an equal
	*memswap_limit* keeps it out of swap, unless you have a limit of your own. Docker keeps a link's own name, so the udev rule keeps a copy
	of the node in a directory such as _/dev/tts_engine_gpu.d_, which becomes
	_/dev/dri_ inside. Rootless Docker gets an ACL. Under userns-remap, a closed
	node needs the host's ids, and gets *userns_mode: host*.

_NAME_.service
	For Docker, it waits for the device, runs the gate, and then runs Compose in
	the foreground. Docker's own restart policies try once at boot, and never
	again if the device was late. The snap and Docker Desktop get no unit; use
	*--print compose*.

	For *--runtime none*, it is a sandboxed system service that runs
	*--entrypoint* or *--exec*. It opens only its own device; an NVIDIA GPU is
	chosen by *CUDA_VISIBLE_DEVICES*. It runs as *--user*, or with *--rootful*
	as a dynamic user, or as root where a node opens for nobody else. Models are
	bound read-only under _/run/NAME/models_, and the profile's volumes are
	directories in _/var/lib_. The profile's arguments have the engine listen on
	loopback; with *--exec*, that is up to you.

99-_NAME_.rules
	Matches the device by PCI address and driver, and makes the link. The link is
	named after the unit, with an underscore for each hyphen and dot. For the CPU, and
	normally for NVIDIA, no rule is needed, and the file is not written.

_NAME_-build.env
	*CMAKE_ARGS*, *BUILD_PACKAGES* and *RUN_PACKAGES*, or *PIP_ARGS*, for
	*podman build --build-arg-file*. That option came in Podman 4.5; with 4.4,
	give each line by *--build-arg*. An engine with nothing to build gets none.

_NAME_.deployment.json
	The options that made these files; see *STARTING FROM WHAT IS THERE*.

_NAME_.secrets.env
	The engine's private variables, if it has any; see *SECRETS*.

_NAME_.arguments.env, or _.env_ for Compose
	The private values that the unit names as *${*_VARIABLE_*}*, such as a key in the
	command line. Not even *--force* overwrites a _.env_ of your own.

_NAME_.json
	The engine's own configuration, if it takes one. A run for an engine that
	takes none removes it, unless you have edited it.

install.sh
	Puts the unit and the rule in place; see *tts-preflight-install*(1).

# OPTIONS

Those of *tts-preflight*(1), and:

*--print* _PART_
	Print one part. *quadlet*, *compose*, *service*, *udev* and *config* are
	whole files, without the private files that they refer to; under Podman, *compose* is for podman-compose. Without
	*--runtime*, the first three choose one that has such a file. *devices*
	is the *AddDevice* and group lines. *dropin* is every line that concerns the
	device, for a unit that you already have; if the unit that *--unit* names is
	installed, it lists the lines there that a drop-in cannot take back.
	*cmake*, *build-packages* and *run-packages* are one line of words each, and
	*containerfile* is the lines that use them, which also build ggml's
	*test-backend-ops* for the image probe. *pip* is the command that installs
	a PyTorch or ONNX Runtime with code for the GPU. For *cdi*, see *CDI*.

*--diff*
	Show what would change in the directory, and write nothing. It needs *diff*(1).

*--json*
	Print *changed*, which is whether any file differs from what was there;
	*written*; *files*, each with a *state* of new, changed, same or removed;
	*options*, each with its *old* and *new* value; and *not_carried*, each with
	its *file*, *line*, *key*, *what* and *needs_force*. The exit
	status does not depend on *changed*.

*--force*
	Write despite an impossible plan or a name or port that is taken, over edited
	files, and without a setting that confined the service or made it reachable.

*--image* _IMAGE_
	The default is the engine's published tag that suits the GPU and its driver,
	or else *localhost/*_ENGINE_*:latest*. PyTorch on ROCm also gets
	*MIOPEN_FIND_MODE=2*, a volume for MIOpen's cache, and with a published tag the
	*HSA_OVERRIDE_GFX_VERSION* that it needs.

*--base* _IMAGE_
	What the image is built on: a Debian, Ubuntu or Fedora. A base with *cuda* or
	*rocm* in its name is taken to have that toolkit. The default is
	*ubuntu:24.04*, unless its toolkit does not suit: then it is an *nvidia/cuda*
	base that knows the GPU and runs on the driver, or for HIP a *rocm* base. A
	base whose CUDA cannot serve is refused, and a better one is named.

*--port* _PORT_
	The port on the host. The default is the profile's.

*--listen* _ADDRESS_
	The IPv4 or IPv6 address on which that port is published. The default is
	127.0.0.1, which other hosts cannot reach; 0.0.0.0 stands for every IPv4
	address.

*--publish* [_ADDRESS_:]_PORT_:_PORT_
	A port as the runtime takes it, in place of the two options above. May be
	repeated. With no address, other hosts can reach it.

*--entrypoint* _PATH_
	The server in the image. Profiles expect it in _/app_, where the printed
	*containerfile* puts it. Without a container, it is a path on the host.

*--exec* _WORDS_
	A command line in place of the profile's, split as a shell would split it,
	with nothing expanded. The image's own entrypoint is kept.

*--arg* _WORD_
	One more word at the end of the command line, as in *--arg --length-scale --arg 1.2*.
	With *--from*, it follows the saved words. A secret is refused, and so is
	an engine whose image has its own command line.

*--voice* _NAME_
	Piper's default voice: one of the *--model* files, or else a voice that it
	downloads at its first start. Without this option, it is the first file.

*--volume* _SOURCE_:_TARGET_[:_OPTIONS_], *--env* _NAME_=_VALUE_, *--after* _UNIT_
	Your own additions. Each may be repeated. A _SOURCE_ that starts with *~/* or
	*%h/* is in the home of the service's account.

*--env-file* _FILE_
	Variables in the syntax of Compose's _.env_. All of them are private, and they are
	copied, so _FILE_ need not stay.

*--network* _NAME_
	With *host*, the engine itself binds the address of *--listen*.

*--self-path* _PATH_
	Where this program is installed on the target, for the gate. The default is
	where the census found it, or _/usr/local/bin/tts-preflight_.

# STARTING FROM WHAT IS THERE

_NAME_.deployment.json holds the options by name, with the engine, runtime and
account that the defaults chose. Its schema is _deployment.schema.json_, and its
version is 1. *--from* that file or its directory gives the same bytes on the same
host, by default in that directory. Generating over a directory says which options
were changed or dropped.

Options beside *--from* win. *--env*, *--volume* and *--after* add to the saved ones,
or replace the one of that name or target. To drop an option, edit the file.

It holds no secret; see *SECRETS*.

# MIGRATING YOUR OWN FILE

*--from* a Quadlet, Compose file or service of your own writes the device lines
anew. Of several services it takes the one that is most like a speech engine, or
the one that *--service* names. An override file beside a Compose file is read too.
Your file is never changed, and *generate* refuses a
directory in which a new _compose.yaml_ would hide it.

Within one format, every other setting is kept as you wrote it, and wins over the
generated default. Comments are not kept, relative paths become absolute, and YAML
anchors and *extends* are resolved. The saved deployment has these settings under
*kept*. A plain service keeps its account and does not get the generated sandbox,
since nothing tells where it writes. An option such as *--image*, *--publish* or *--exec* replaces its kept
counterpart.

A Compose service moves to a project of its own. So *depends_on*, *links*, *profiles*
and the number of replicas are listed as not carried over. Its volumes and networks
keep the names that Docker knows them by. A network that your other services use
becomes external, so they still reach the engine by its name, and their project
must have been started once. *service:*_NAME_ becomes *container:*_NAME_.

*--runtime* moves the service to another format, and a service that runs *docker run*
or *podman run* always changes format. The image, command, variables, mounts, ports
and one network are carried over. So are the options that Compose and Podman
share, such as the user, a read-only root, capabilities, memory and CPU limits,
labels and other devices. The data in a named volume stays with its runtime.

The old service is yours, so neither *generate* nor _install.sh_ stops or removes it.
*generate* prints the command that does. While it holds the port, *--force* writes the
new files all the same, so that you can read them first.

Every setting that is not in the result is listed with its line. If one of them
confines the service or makes it reachable, such as a limit, a sandbox setting or a
second network, *generate* writes nothing and exits 1, unless *--force* is given.

# SECRETS

These values are private:

- every variable from an env file, from _.env_ or from *--env-file*, and every word
  of a command that _.env_ fills in;
- from a file whose mode keeps other accounts from reading it: every variable, and
  every word of the command but for options, numbers, paths, plain URLs and the
  words of the built-in profiles;
- anywhere else, a value that is evidently a credential: by a name such as
  *HF_TOKEN*, *DB_PWD* or *--api-key*, as a URL with a user or a token, or as a long
  run of letters and digits.

So give a secret with an ordinary name and shape by *--env-file*, which also keeps
it out of your shell's history.

Private values are written only to files of mode 0600, which the unit refers to.
The unit and the saved deployment can then be shared and compared. To change a
secret, edit its file and run _install.sh_ again; *generate --from* takes up the edit.
If the file is gone, a variable is taken from the caller's environment.

A setting that is kept from your own file may hold a secret, such as a label or a
health check, or come from a private file. Then the unit or _compose.yaml_ has mode
0600 too, the kept settings are saved in _NAME_.kept.json, and *--print* refuses.

No command prints a private value: text, JSON, metrics and errors have *(secret)*
in its place, and *--diff* only names a private file that would change. There are
these limits:

- Any account can see the arguments of a running process with *ps*(1), so prefer a
  variable to an argument where the engine takes one. systemd also shows any account
  the lines of a unit that it has loaded, as it did for your own.
- An image, port, user or path that _.env_ fills in is shown and saved, since
  findings are about them.
- A private value that is a number, a path or a word of the built-in profiles is
  hidden only if its name is that of a credential, and only after that name.
- In a pasted log, only names and shapes tell a secret.

# ACCESS

A rootless service needs no world-writable node. *--access* chooses the way in:

*auto*
	The least change: *none* where that will do, else *group*, or *acl* for a
	node that has no group to join. Once *acl* or *world* is installed, it stays.

*none*
	The service can open the node already. The rule only names it.

*group*
	The node keeps its group, the user joins it, and the container keeps the
	user's groups. That takes crun, and a user manager that started after the
	user joined. Restarting the manager stops all the user's services.

*acl*
	The rule gives the user an ACL. It works with runc and needs no restart. The
	container runs as its own root, which is the user. A seat's logout removes
	users' ACLs but not groups', so the user's private group gets one too; for a
	user who has none, the rule turns off seat access to that node, and
	*generate* warns.

*world*
	Mode 0666.

udev does not manage NVIDIA's nodes, so *acl* and *world* do not apply to them.

# THE GATE

Before each start the unit runs *check --gate*. It keeps the engine from
starting on a wrong or missing device, a node that will not open, or too little
memory, and leaves the reason and the fix in the journal:

```
journalctl --user -u NAME
```

The unit tries again every 15 seconds, until the cause is gone. The gate holds
the need as it was worked out, so generate again for another model.

# CDI

*--print cdi* gives a spec for one AMD or Intel GPU, or an NPU, with _/dev/kfd_ under
*--backend hip*. The name is such as *tts-preflight/gpu=pci-0000-c5-00.0*, or ends
in *--unit*. The version is 0.3.0, or 0.5.0 for a name that starts with a digit.
NVIDIA's specs come from *nvidia-ctk*.

A spec names nodes by number, and the next boot may give that number to another
card. So do not keep one in _/etc/cdi_. Make a file named after the device instead:

```
mkdir -p /etc/tts-preflight/cdi.d
echo 'OPTIONS=--backend hip --unit tts' >/etc/tts-preflight/cdi.d/0000:c5:00.0.conf
udevadm trigger --action=add -s drm -s accel
podman run --device tts-preflight/gpu=tts IMAGE
```

Whenever that device appears, the installed udev rule starts
_tts-preflight-cdi@.service_, which writes the spec in _/run/cdi_, and removes it
when the device goes. Hexagon's nodes have fixed names, and need none of this.

Docker reads specs from 28.2, and from 25 with *features.cdi* in _daemon.json_. A
spec gives a rootless container no access that its account lacks.

# EXAMPLES

```
tts-preflight generate --device igpu --output-dir deploy \\
    --model talker.gguf --model codec.gguf
deploy/install.sh --start
```

Move a Compose service to rootless Podman:

```
tts-preflight generate --from compose.yaml --runtime podman --output-dir tts
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-install*(1), *tts-preflight-profile*(5), *podman-systemd.unit*(5)
