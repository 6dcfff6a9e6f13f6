tts-preflight-audit(1)

# NAME

tts-preflight-audit - check and repair units, Compose files, Containerfiles and udev rules

# SYNOPSIS

*tts-preflight audit* [*--fix*|*--diff*] [_OPTION_]... [_FILE_|_DIR_]...++
*tts-preflight audit* [_OPTION_]... *--command* _LINE_|*--container* _NAME_

# DESCRIPTION

For each fault, prints the file and line, what is wrong on this host, and what to
write instead. It builds and starts nothing.

A _DIR_ is searched recursively for _\*.container_, _\*.service_, _\*.rules_,
_Containerfile\*_, _Dockerfile\*_ and Compose projects. A _FILE_ with another name is
recognized by its content, and a drop-in stands for its unit. With no operand, it audits the
installed Quadlets (also in *QUADLET_UNIT_DIRS*), generated units and running Docker
containers that use a GPU or NPU.

Unless options say otherwise, the engine, backend and device are inferred from the
gate, arguments, environment, image name and passed devices. The assumption is
printed above the findings. A Containerfile takes them from the unit beside it, or
from its own build options. An unrecognized service gets advice only about its devices.

# OPTIONS

See also *tts-preflight*(1).

*--device*, *--backend*, *--engine*
	Override the inference for each named file. Among discovered units, they apply only to
	speech engines, if there are any, so that another service on another card is not reported
	as wrong.

*--user* _NAME_, *--rootful*
	The default is the account that has the first operand installed, or the caller.

*--model*, *--need*, *--reserve*
	Also check this model or need. By default, the need comes from the model files that
	the service mounts or names, or else from its profile.

*--unit* _NAME_
	With no operand, audit only this installed unit.

*--rule* _RULE_
	Report only this rule, and base the exit status on it. May be repeated.

*--service* _NAME_
	Audit only this Compose service, even if its Compose profile is off. May be repeated. With
	no operand, it uses the project in the current directory.

*--command* _LINE_
	A *docker run* or *podman run* line, which is parsed but never run. Environment variables,
	*$(pwd)*, *$(id -u)* and *$(id -g)* are expanded. Other substitutions are unknown.

*--runtime* *podman*|*docker*
	By default, *--container* tries Podman first, and a Compose file is assumed to be for
	Docker unless only Podman and a Compose program are installed.

*--build-arg* _NAME_=_VALUE_, *--target* _STAGE_
	As for *podman build*. A single _\*-build.env_ beside a Containerfile is read too.

*--access world*
	Accept a udev rule that opens a device node to everyone.

*--census* _FILE_
	Audit for another host. Mounts and ports are then not checked, and a device path outside
	_/dev_ is unknown.

# REPAIR

*--fix* applies fixes until nothing changes, and then prints the remaining findings
and steps. It restarts nothing. For *--command*, it prints the corrected line.

A fix is applied only if it keeps your intent and grants no more than access to the device.
These fixes are shown but not applied:

- choosing among GPUs or changing vendor, unless *--device* decides it
- undoing something that you disabled or pinned
- running as root, weakening a sandbox, closing a port, or relabelling files
- a line that first needs a step on the host, such as a udev link; take that step
  and run *--fix* again
- replacing a PyTorch that an extension or a pin depends on
- editing generated or packaged files, shared drop-ins, or values from your shell

A value is changed where it was written, including in an override or env file. Other
services that share the value or its YAML anchor keep their settings. An anchor is edited
only if everything that uses it needs the fix.

All files are replaced or none, with their owner and mode. Each old version is kept as
_NAME_.~_N_~, with the next free number. Nothing is written if Compose, the Quadlet
generator, *udevadm verify* or *systemd-analyze verify* rejects the result. With *--census*,
only the built-in Compose schema is checked.

*--diff* prints the repair for *patch -p0*, or *patch -d / -p0* for files outside the
working directory. Secrets are hidden, so a hunk that changes one will not apply.

# IGNORING A FINDING

Use *--ignore* _RULE_, or a comment, which *status* and *try* also obey:

	\# tts-preflight: ignore RULE[, RULE]...

At the end of a line, it covers that line and its YAML block; units and udev rules allow no
comment there. On its own line, it covers the enclosing or following Compose service. Above
_services:_, or in any other kind of file, it covers the whole file.

An ignored finding is not repaired and does not affect the exit status. An ignored failure
leaves its question open, so the verdict is never "Ready".

# RUNTIME QUERIES

*audit* asks Compose and the Quadlet generator to validate files (their verdict overrides
the built-in tables), has the runtime's client parse options, and inspects existing images,
networks, volumes and containers. *--census* or *--skip* _RUNTIME_ disables this, and
*starts* then stays open. These queries create nothing.

A runtime validates many settings only when it creates a container. So *starts* is yes only
if the image is present and every setting has a form that is known to work (*explain
run-options*). In a Compose project, this must hold for every service that *compose up*
starts.

# FILE TYPES

## Quadlets

Units and drop-ins are parsed as this host's Quadlet does, which differs slightly from
systemd: continued lines are joined without a space, and a byte order mark makes the file
unusable. Devices come from *AddDevice*, *Mount*, *Volume* and *PodmanArgs*. A unit's
*ContainersConfModule*, *GlobalArgs* and *CONTAINERS_CONF* are taken into account. A comment
after a value is an error, because Podman receives it as part of the value. It is only a
warning where the container starts anyway, as after *Environment*.

Mount sources, env files and non-optional devices must exist and be accessible to the
account. Referenced Quadlet files must be beside the unit or installed. Ports must be free,
or held by the unit's own service. The contents of _.pod_, _.kube_ and _.build_ files are
not read. An absent image is assumed to run as root, unless its profile says otherwise.

A _.rules_ file beside a unit or among the operands is treated as installed, so a deployment
can be audited before installation. For a file that is already in _udev/rules.d_, its real
effect on the host counts instead. Root reads an account's units with that account's
permissions, up to 256 KiB per file and 4 MiB in total.

## Compose

Projects are parsed as Docker Compose does, with overrides, _.env_, anchors, *extends*,
*include*, *!reset*, *!override* and Compose profiles. Named files in one directory are
merged as with *-f*. An *include* of a URL is not fetched, and is reported as unknown.
Variables from your shell are used.

Only services related to speech or an accelerator are audited, with their Dockerfiles.
If all are in disabled Compose profiles, the first that suits this host is audited.
Errors that invalidate the whole project are always reported.

Under Podman, podman-compose is assumed if it is installed. Its keys are then not
validated, and its merging of every Compose file in a directory is not modelled.

A service without *user* runs as the last *USER* of its Dockerfile. A _.service_ that runs
Compose, beside the project or among the operands, supplies the gate and the wait for the
device.

## systemd service files

A file that runs *docker run* or *podman run* is audited as that command. Any other is
taken to run the engine directly, with the access that *User*, *DynamicUser*,
*SupplementaryGroups*, *DevicePolicy*, *DeviceAllow* and *PrivateDevices* allow. It counts as a system unit if it has *User*, is wanted by
multi-user.target, or is installed as one.

## Containerfiles

*ARG*, *ENV*, heredocs, *sh -c*, CMake options, and shell tests and loops on known values
are followed through the stages that make up the final image. Where a condition is unknown,
every branch counts. Packages are known for Debian, Ubuntu and Fedora.
*CMAKE_CUDA_ARCHITECTURES* and *GPU_TARGETS* are compared with the GPU. Without Compose, the
build context is assumed to be the directory, at or above the Containerfile, that has the
files it copies.

The effects of scripts, unknown bases and unset arguments are unknown, never
failures; use *check --probe-image* on the built image.

## udev rules

Each rule is matched against this host's device nodes for the *add* event. Files are
checked separately, except that two nodes may not get the same link without a
*link_priority*.

# JSON

The *tts-preflight-report*(5) also has *files*, each with its *kind*, *device*,
*backend* and *inferred* values, and for a unit its *format*, *runtime*, *service*,
*engine* and *passes*.

With *--fix* or *--diff*, *repair* has the applied *fixes*, the *files* with their
*backup*, the remaining *steps*, the corrected *command*, the *diff*, and why the
result was *refused*.

# EXIT STATUS

0 if nothing failed, 1 if something did, 2 if an operand is unusable, and 3 if there was
nothing to check. An operand is unusable if it is missing, unreadable, of no known kind or
over 1 MiB, or is a Compose project that cannot be assembled. An unreadable file that was
found by searching is only unknown.

After *--fix*, the status describes the repaired files. It is 1 if the result was
rejected, and 2 if a file could not be replaced. *--diff* exits 0 only if nothing would
change and nothing fails.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-rules*(7), *podman-systemd.unit*(5)
