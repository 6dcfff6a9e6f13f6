tts-preflight-install(1)

# NAME

tts-preflight-install - install, upgrade or remove a generated deployment with
install.sh

# SYNOPSIS

_DIR_/*install.sh* [*--force*]++
_DIR_/*install.sh* *--start* [*--max-rtf* _FACTOR_] [*--force*]++
_DIR_/*install.sh* *--undo* [*--force*]

# DESCRIPTION

*tts-preflight-generate*(1) writes _install.sh_ beside the unit. The script installs
the files in its directory as they are now, with your edits. It triggers udev for
that device alone, adds the user to the node's group and lets it linger where that
is needed, and runs the gate. It removes what an earlier run installed and this one
does not need: another engine's configuration, or the rule, link and ACL of another
device.

It is safe to run twice. Two runs for one account take turns. If it is killed, the
next run finishes the work, and *--undo* takes it back. Ctrl-C while it waits for an
upgraded engine rolls the upgrade back.

# OPTIONS

*--start*
	Also start the engine, or restart it if its files or its image have changed,
	and run *tts-preflight-verify*(1). It waits up to 15 minutes for a new engine to
	answer. If the engine does not start, stops or fails, its last log lines are
	shown, with its secrets hidden. Without this option, the script starts and
	restarts no engine. See *UPGRADES*.

*--max-rtf* _FACTOR_
	The highest real-time factor that passes. The default is 1.

*--undo*
	Stop the engine, remove the files, bring a backup back, and take back the ACL
	or mode. Group membership and lingering end only if an install script began
	them and no other unit needs them. Images and volumes stay.

*--force*
	Replace a file that the script did not write, or that has been edited. The
	old file is kept as _FILE_.backup, or with *--undo* as _FILE_.edited. Also
	install a unit although a service of that name exists.

*--help*
	Print a summary of the options.

# PRIVILEGES

The files of a rootless service belong to its user, and all others to root. If the
caller is neither that owner nor root, the script says so and runs itself again
under *sudo*(8).

Run by a rootless service's user, it names each step that needs root, and runs only
that step through *sudo*. Those are a udev rule that changes or is not in effect,
joining a group, and enabling lingering. So a user who lingers needs no root for the
CPU or NVIDIA, nor to change a unit whose rule is in place.

# UPGRADES

While the old engine runs and before any file changes, *--start* has Compose validate
its file, and pulls the image if it is missing, or builds it for a service with
*build*. An image that is present is never pulled again; pull it yourself to
upgrade under the same tag. An image from a Quadlet _.image_ or _.build_ unit is left
to that unit.

Before its first change under a running engine, the script saves the installed files,
the udev rule and the id of the running image. A plain install does so too.

*--start* then runs *tts-preflight-try*(1) on the new files, beside the old engine. If
that fails, the saved files come back, the old engine is never stopped, and the status
is 1. If it passes, proves nothing or has no room, the engine is restarted. What
happens next depends on the new engine:

[[ *The new engine*
:[ *Result*
:[ *Status*
|  is proven
:  it stays
:  0
|  has no fault, but is not proven
:  it stays
:  3
|  is only too slow
:  it stays
:  4
|  has no image, or fails the gate
:  rolled back, with no restart if the old one still runs
:  1
|  does not start, dies, does not speak or is not on its device
:  rolled back
:  1

A rollback restores the saved files and the rule, restarts the old engine unless it
still runs, and verifies it, whatever its speed. The last two lines of the output give
the cause and say whether the old engine speaks. A file of yours that *--force*
replaced is yours again. The contents of volumes and of model files are not saved.

If the old image's tag now names another image, the restored file names the image by
its id, and loses *Pull=*, *AutoUpdate=* or *pull_policy*. The tag is not changed. The
next successful upgrade installs your file as written.

If the script had already found that the running engine does not speak, a new one
that at least runs is kept, and the status is 1. With no engine running, nothing is
saved, and a new engine that fails stays installed.

The saved state is dropped when a new engine stays, after a rollback, by *--undo*, and
once you have restarted the engine into the files of a plain install. It outlasts a
run that is killed.

# SECRETS

A file that holds a secret is created with mode 0600 for the owner. So is a unit or
_compose.yaml_ that others cannot read in _DIR_. Saved copies always have that mode, and
so do the checksums and the edited backups of all files but the rule.

Up to version 0.2.0, secrets were installed in files that every account could read.
Installing a deployment that has secrets makes such a file and its backups private,
also if the upgrade is rolled back. Replace those secrets anyway.

# CONFLICTS

The script never removes or changes a container, network, volume or image tag that it
did not create. A Podman volume that it creates has the label
*io.tts-preflight.unit=*_NAME_. In these cases it installs nothing and exits 1, even
with *--force*, and says how to resolve the conflict:

- The container's name or a port belongs to something else.
- The Compose project has a container that is not this unit's.
- Another Compose project created a volume that the engine's profile adds.
- A network that the service joins does not exist.
- A file still has a placeholder under _/EDIT-ME_.

To check these, the container runtime has to work. So lingering is enabled first if
the user's service manager is not running, and *--start* starts Docker. A plain install
warns if Docker is stopped, and goes on.

A host has one set of udev rules and links for all its accounts. Units share a rule
that is the same for each, and it goes with the last of them. These cases are refused
too; generate again with another *--unit*:

- Another account has a unit of this name, and needs a different rule.
- Another file in _/etc/udev/rules.d_ gives the link to another device. The
  units _tts-a_ and _tts.a_, for example, have the same link.
- The rule would hide a packaged rule of the same name.

The other accounts that it looks at are root and those that linger.

# FILES

For a rootless service, _~/.config_ takes the place of _/etc_, except for the rule, and a
_.service_ goes to _~/.config/systemd/user_.

_/etc/containers/systemd_
	A Quadlet and its other files.

_/etc/systemd/system_, _/etc/tts-preflight/NAME_
	A _.service_, which is enabled, and its other files.

_/etc/udev/rules.d_
	The rule.

_.FILE.sum_, _.FILE.previous_
	Beside each installed file: its checksum, which shows that the script wrote
	it, and its saved copy. Other state is in hidden files beside the unit.

_/var/lib/tts-preflight_
	Which units need the group membership and lingering that a script began.

# EXIT STATUS

0 for success, 1 for a refusal or a failure, and 2 for bad usage. With *--start*, 3 when
the engine has no fault but is not proven, and 4 when it is only too slow. Without
*--start*, a gate that fails is reported, and the status is 0.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-generate*(1), *tts-preflight-verify*(1),
*tts-preflight-status*(1)
