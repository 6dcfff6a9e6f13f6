tts-preflight-audit(1)

# NAME

tts-preflight-audit - check your units, Compose files, containers,
Containerfiles and udev rules against this host, and repair them

# SYNOPSIS

*tts-preflight audit* [_OPTION_]... [_FILE_|_DIR_]...++
*tts-preflight audit* [_OPTION_]... *--command* _LINE_ | *--container* _NAME_

# DESCRIPTION

For each fault, prints _file_:_line_, what is wrong on this host, and what to
write instead. It builds and starts nothing, and changes a file only with *--fix*.

A _DIR_ is searched, with its subdirectories, for _\*.container_, _\*.service_,
Compose projects, _\*.rules_, _Containerfile\*_ and _Dockerfile\*_. A _FILE_ of
another name is known by its content, and a drop-in stands for its unit.

With nothing named, it audits what is installed and passes a GPU or NPU: the
Quadlets in their search path or *QUADLET_UNIT_DIRS*, generated services, and
Docker's running containers.

The rules are the *unit*, *image* and *udev* families of
*tts-preflight-rules*(7), whatever the format. The *access*, *docker* and
*nvidia* rules then say whether each container, as it is written, opens its
device.

# OPTIONS

Those of *tts-preflight*(1), but for those that describe a container, such as
*--port* and *--volume*: the unit says that, so they are refused. These matter
most:

*--fix*, *--diff*
	Repair the files in place, or print that repair for *patch -p0*. See *REPAIR*.

*--ignore* _RULE_
	Live with what this rule finds. May be repeated. See *IGNORING A FINDING*.

*--device* _SELECTOR_, *--backend* _NAME_, *--engine* _NAME_|_FILE_
	What is meant. They apply to each file that you name. Among units that are
	found they apply to the speech engines, or if there is none to all that pass
	an accelerator, so that a neighbor on another card is not called wrong.

*--user* _NAME_, *--rootful*
	Whose service. The default is the account among whose installed units the
	first operand lies, and otherwise the caller.

*--model* _FILE_, *--need* _SIZE_, *--reserve* _SIZE_
	Also judge the model, and whether it fits the unit's device.

*--unit* _NAME_
	With no operand, audit just that installed unit.

*--rule* _RULE_
	Report only this rule, and let it alone decide the exit status. May be repeated.

*--service* _NAME_
	Judge this service of a Compose project, even if its profile is off, and no
	other. May be repeated. With no operand, the project is the one here.

*--command* _LINE_
	A *docker run* or *podman run* line. It is read as a shell would read it, and
	never run. *$(pwd)*, *$(id -u)*, *$(id -g)* and this shell's variables are
	filled in; any other substitution is unknown.

*--container* _NAME_
	A container that exists, as its runtime describes it. Podman is asked first.

*--runtime* *podman*|*docker*
	Which runs a Compose file, or has the container. A Compose file is Docker's,
	unless only Podman and a Compose are installed.

*--build-arg* _NAME_=_VALUE_, *--target* _STAGE_
	As for *podman build*. A lone _\*-build.env_ beside a Containerfile supplies
	arguments too.

*--remote*
	Ask the registry about each image that is yet to be pulled; see *THE REGISTRY*
	in *tts-preflight*(1).

*--access world*
	A udev rule that opens a node to every account is meant.

*--census* _FILE_
	Audit files for another host. A device path outside _/dev_ is then unknown,
	and neither mounts nor ports are looked at.

# REPAIR

*--fix* applies fixes and audits again until nothing changes. It then prints what
it did, the findings that remain, and the steps that are left for you. It runs no
command and restarts nothing. For *--command*, it prints the corrected line.

A fix is applied only if it keeps what you meant and grants no more than the
device. These are shown, and left to you:

- a choice among several GPUs, or a change of vendor, unless *--device* settles it
- anything that you turned off or pinned, such as *USE_GPU=false* or an image's release
- running as root, opening a sandbox, closing a port, or relabelling files
- a line that only works after a step on the host, such as a new CDI spec or udev
  link. Take that step, and run *--fix* again. Until a link exists, a missing GPU is
  passed by its node's number, and *unit.numbered* then asks for the link.
- another PyTorch, where a compiled extension or a pin depends on the present one
- files that *generate* wrote or a package installed, drop-ins that several units
  share, and values that come from this shell's variables

Every other byte of a file stays, and new YAML follows the file's style. A value is
changed where it was written, be that an override, _.env_ or an env file. If other
services share that place, the service gets its own value instead. An anchor is
edited only when all that use it need the fix. Where a service that others merge
has to change, they are given the value that they had.

PyTorch is replaced together with torchaudio, torchvision and torchcodec, by the
nearest release that has code for the GPU.

All files are replaced or none, atomically and with their owner and mode. Each old
version stays beside its file as _NAME_.~_N_~, with the next free number. Nothing is
written if Compose, the Quadlet generator, *udevadm verify* or *systemd-analyze verify*
refuses the result. With *--census*, only our copy of Compose's schema is asked.

A diff leaves out context lines that may hold a secret. If a changed line holds one,
it is hidden, and *patch* cannot apply that hunk. A file outside the working directory
has its absolute name, for *patch -d / -p0*.

# IGNORING A FINDING

	\# tts-preflight: ignore RULE[, RULE]...

At the end of a line, this comment covers that line, and the block of a YAML key there. Units and udev rules allow no
comment there. On a line of its own, it covers the Compose service that it stands in
or above. Above _services:_, or in any other kind of file, it covers the whole file.
*status* and *try* obey it too.

An ignored finding is counted in the summary, is not repaired, and does not affect
the exit status. An ignored failure leaves its question open, so the verdict is never
"Ready".

# WHAT IS MEANT

What the options leave open is inferred, and printed above the findings.

A unit's backend comes from its gate (*check --gate*), the engine's *--device*
argument, *GGML_BACKEND*, its choice of Vulkan driver, or its image's name. Its
device is the gate's, or else the one that it passes. When what it passes cannot
work, such as an NVIDIA card's render node, it is the one device that could.

A Containerfile takes both from the unit beside it, or from the only unit that
is audited. Alone, it is for the backend that it switches on, or that its base
or packages are for. One with every backend off only warns, unless something
says that a GPU is meant.

A unit is a speech engine if it has a gate, if its engine's profile says so, or if
its name, description, image or command names one or says "tts". Ollama and
Whisper's GPU images are expected to get a GPU. Any other gets advice about its
devices only.

The need of a known engine is its profile's, or that of the model files which it
mounts or names on its command line. Those files are judged as by *--model*.

# WHAT IS ASKED

These run side by side under *--timeout*, and create nothing. *--census* or *--skip*
with the runtime's name leaves them out, and *starts* then stays open.

[[ *compose config*
:[ has the last word on a project, unless that includes remote files
|  the Quadlet generator
:  has the last word on a unit
|  *run* _OPTIONS_ *--help*
:  has the installed client parse the options, without the values of variables and labels
|  *image inspect*
:  gives a present image's user, variables, ports, entry point and architecture
|  *network*, *volume* and *container inspect*
:  tell what exists, and whether the name is taken

Where the image's layers can be read, its program, users and groups are looked up
there. A runtime checks many settings only when it creates a container, so *starts*
is yes only if the image is present and each setting has a form that is known to
start (_rules/data/run-options.json_ in the source). In a project, that must hold for
every service that *compose up* starts.

# QUADLETS

A unit is read as Quadlet reads it, which is not quite as systemd does:
continued lines are joined with no space between them, and a byte order mark
makes the file unusable. Drop-ins count as far as this host's Podman reads them.
Devices come from *AddDevice*, *Mount*, *Volume*, and *--device*, *--gpus* and
*--privileged* in *PodmanArgs*. Common specifiers, the service's own
*Environment*, and a link made by *ExecStartPre=ln* are followed.

Where this host has a Quadlet generator, it is asked in a dry run, and its
verdict outranks the built-in tables of what each version refuses. With
*--skip podman* or *--census*, those tables alone decide.

Each source of a mount, each *EnvironmentFile* and each device that is not
optional must exist, and the account must be able to reach it. Each port must be
free, or held by the unit's own running service. Each Quadlet file that the unit
names must be beside it or installed. A unit's *ContainersConfModule*, its
*--module* and *--cdi-spec-dir* in *GlobalArgs*, and *CONTAINERS_CONF* in its
service's *Environment* count for that unit.

A comment after a value fails, since Podman gets it as a part of the value. It
only warns where the container starts all the same, as after *Environment*.

Root reads an account's units with that account's rights, up to 256 KiB for a
file and 4 MiB for the account.

A _.rules_ file beside a unit, or among the operands, is taken as installed: its
links and permissions count, and the finding says so. One that already lies in a
_udev/rules.d_ is not, since the host shows what it has done. So the folder that
*generate* writes audits clean before it is installed, once it has a model in
place of the placeholder.

The *USER* of an image that is not present is taken to be root, unless the engine's
profile says otherwise. What is in _.pod_, _.kube_ and _.build_ files is not read.

# COMPOSE

A project is read as Docker Compose reads it, with no need for Docker: the
override file, _.env_, this shell's variables, anchors, *extends*, *include*,
*!reset*, *!override* and profiles. Each finding is at the line where its value
was written. Files that you name are laid over each other as by *-f*, if they
share a directory. The report names the Compose files that were left out. An
*include* of a URL is not fetched, and is unknown.

Only the services that have to do with speech or an accelerator are judged, with
the Dockerfiles that they build. If each is in a profile that is off, the first
that fits this host is judged. What makes Compose refuse the whole project is
reported wherever it is. Under podman-compose, keys are not checked, and its merging
of every Compose file that it finds is not followed.

Whether a request for a GPU reaches the runtime depends on the version of Compose
or podman-compose in the census. Where both are installed beside Podman,
podman-compose is taken to be the one.

A printed fix is a whole key in flow style, with the items that the key already has.
The values of variables whose names suggest a credential are never printed.

A service without *user* runs as the last *USER* of its Dockerfile. A
_.service_ that runs Compose, beside the project or named itself, supplies the
gate and the wait for the device.

# PLAIN SERVICES

A _.service_ that runs *docker run* or *podman run* is judged as that line. Any
other is the engine itself: *User*, *DynamicUser* and *SupplementaryGroups* say
who opens the node, and *DevicePolicy*, *DeviceAllow* and *PrivateDevices* which
nodes there are. It is the system's if it has *User*, is wanted by
multi-user.target, or lies among the system's units.

# CONTAINERFILES

*ARG*, *ENV*, heredocs and *sh -c* are followed, in the stages that the last one
is made from. A shell's tests and *for* loops on known values are followed;
otherwise every branch counts as taken. Packages are known for Debian, Ubuntu
and Fedora. Without Compose, the build context is the directory, at or above the
file's own, that has the files which it copies.

A build option counts as CMake reads it: only after *-D*, and the last value for
a build directory wins. One in a variable such as *CMAKE_ARGS* counts in the
stage where *pip* or a script reads it. *CMAKE_CUDA_ARCHITECTURES* and
*GPU_TARGETS* are held against the GPU that is meant, or else against each that
could be.

For one that installs PyTorch or ONNX Runtime, see *FRAMEWORKS* in
*tts-preflight*(1). Its base says nothing of the cards that PyTorch supports, and
it needs no Mesa.

A stage has the *ARG*s of the stage that it is built on, as with Docker. Where
this host's Podman would not pass one on, that is reported.

Whatever a script, an unknown base, a package's dependencies or an *ARG* with no
value could have done is unknown, and never a failure. *check --probe-image*
looks inside the built image instead.

# UDEV RULES

Each rule is matched against this host's nodes for the *add* event, which is the
one at boot. Rules for other hardware are passed over. Each file is judged
alone, but for its links: two nodes may not get the same one, from any of the
files, unless a *link_priority* decides between them.

# JSON

Besides what *tts-preflight-report*(5) describes, *files* lists each audited
file with its *kind*, *device*, *backend* and what was *inferred*, and for a
unit its *format*, *runtime*, Compose *service*, *engine* and *passes*.

With *--fix* or *--diff*, the findings are those that remain. *repair* has the *fixes*
that were applied, the *files* with their *backup*, the *steps* that are left, the
corrected *command*, the *diff*, and why the result was *refused*.

# EXIT STATUS

0 when nothing failed, 1 when something did, and 2 when an operand is missing,
unreadable, of no known kind or larger than 1 MiB, or is a Compose project that
cannot be put together. A file that is found, but
cannot be read, is unknown. 3 when nothing was checked: no unit with a GPU or NPU
is installed, or nothing in the files concerns one.

After *--fix*, the status is that of the repaired files. It is 1 if the result was
refused, and 2 if a file could not be replaced. *--diff* gives 0 only if there is
nothing to change and nothing fails.

# EXAMPLE

Check a unit and its Containerfile for Vulkan on the integrated GPU:

	tts-preflight audit --device igpu --backend vulkan tts.container Containerfile

# SEE ALSO

*tts-preflight*(1), *tts-preflight-generate*(1), *podman-systemd.unit*(5),
*udev*(7)
