tts-preflight-generate(1)

# NAME

tts-preflight-generate - write the Quadlet unit, udev rule and build flags

# SYNOPSIS

*tts-preflight generate* [_OPTION_]... *--output-dir* _DIR_++
*tts-preflight generate* [_OPTION_]... *--print* _PART_

# DESCRIPTION

Writes the files that make an engine's first start work. They hold no time stamp
and no node number, so one host always gives the same bytes.

Among several usable devices it never guesses: name one with *--device*. When
the plan is impossible (no such device, no fit, a bad model) it exits 1 and
writes nothing. Other faults of the host are shown on standard error.

Text that a unit cannot carry is refused with exit 2: a newline, an empty
argument, a lone *;*, a colon in a volume's path, a slash in a name.

# FILES

_NAME_ is *--unit*. They are written all or none. A file that you have edited is
not overwritten, and a directory serves one unit.

_NAME_.container
	Passes one device: through a udev link such as _/dev/tts_engine_gpu_, or
	for NVIDIA through CDI, by UUID where known. It waits for the device and
	stops with it, names the Vulkan driver and the engine's device so that a
	missing GPU is an error, mounts the models read-only under _/models_,
	publishes the port on loopback, and offers the engine to the OOM killer
	before its neighbors. It uses only keys that the host's Podman knows, and
	those of 4.4 when the version is unknown. A model that was not named gets a
	placeholder under _/EDIT-ME_. A Vulkan loader before 1.3.234, as in Ubuntu
	22.04, ignores the choice of driver.

99-_NAME_.rules
	Matches the device by PCI address and driver, and makes the link.

_NAME_-build.env
	*CMAKE_ARGS*, *BUILD_PACKAGES* and *RUN_PACKAGES*, for
	*podman build --build-arg-file*. That option came in Podman 4.5; with 4.4,
	give each line by *--build-arg*.

_NAME_.json
	The engine's own configuration, if it takes one.

install.sh
	Puts the unit and the rule in place; see *INSTALLING*.

# OPTIONS

Those of *tts-preflight*(1), and:

*--print* _PART_
	Print one part. *quadlet*, *udev* and *config* are whole files. *devices*
	is the *AddDevice* and group lines. *dropin* is every line that concerns the
	device, for a unit that you already have; if the unit that *--unit* names is
	installed, it lists the lines there that a drop-in cannot take back.
	*cmake*, *build-packages* and *run-packages* are one line of words each, and
	*containerfile* is the lines that use them.

*--force*
	Write despite an impossible plan, and over edited files.

*--image* _IMAGE_
	The default is the profile's, or *localhost/*_ENGINE_*:latest*.

*--base* _IMAGE_
	What the image is built on: a Debian, Ubuntu or Fedora. A base with *cuda* or
	*rocm* in its name is taken to have that toolkit. The default is
	*ubuntu:24.04*, unless its toolkit does not suit: then it is an *nvidia/cuda*
	base that knows the GPU and runs on the driver, or for HIP a *rocm* base. A
	base whose CUDA cannot serve is refused, and a better one is named.

*--port* _PORT_
	The port on 127.0.0.1.

*--entrypoint* _PATH_
	The server in the image. Profiles expect it in _/app_, where the printed
	*containerfile* puts it.

*--exec* _WORDS_
	A command line in place of the profile's, split as a shell would split it,
	with nothing expanded. The image's own entrypoint is kept.

*--volume* _SOURCE_:_TARGET_[:_OPTIONS_], *--env* _NAME_=_VALUE_, *--after* _UNIT_
	Your own additions. Each may be repeated.

*--network* _NAME_
	With *host*, the engine itself binds 127.0.0.1.

*--self-path* _PATH_
	Where this program is installed on the target, for the gate. The default is
	where the census found it, or _/usr/local/bin/tts-preflight_.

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

# INSTALLING

Run *install.sh* as the service's user or as root. It names each step that needs
root, and runs it through *sudo*(8). It installs the files, triggers udev for
that device alone, adds the user to the node's group and lets it linger where
that is needed, and ends by running the gate. It starts and restarts no engine,
and is safe to run twice.

It replaces no file that it did not write, unless given *--force*; the old file
is then kept as _FILE_.backup.

*install.sh --undo* stops the engine, removes the files, brings a backup back,
and takes back the ACL or mode. It ends group membership and lingering only if
an install script began them and no other unit claims them. The claims are in
_/var/lib/tts-preflight_.

# EXAMPLES

```
tts-preflight generate --device igpu --output-dir deploy \\
    --model talker.gguf --model codec.gguf
deploy/install.sh
systemctl --user start tts-engine
tts-preflight verify --unit tts-engine
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-profile*(5), *podman-systemd.unit*(5)
