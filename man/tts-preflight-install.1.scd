tts-preflight-install(1)

# NAME

tts-preflight-install - install, upgrade or remove a deployment with install.sh

# SYNOPSIS

_DIR_/*install.sh* [*--start* [*--max-rtf* _FACTOR_]|*--undo*] [*--force*]

# DESCRIPTION

Installs the files in its directory, including your edits. Where necessary it triggers
udev, adds the user to the device's group and enables lingering. It then runs the gate,
and removes files that the deployment no longer needs. It is safe to run again, also
after an interruption. Concurrent runs for one account wait for each other.

The user of a rootless service is asked for *sudo*(8) only to change the udev rule, join a
group or enable lingering. For any other caller except root, the whole script runs under
*sudo*. A rootless service's files belong to its user, and all others to root.

# OPTIONS

*--start*
	Also start the engine, or restart it if its files or image changed, and run
	*tts-preflight-verify*(1), waiting up to 15 minutes. On success, print the settings for
	Home Assistant or Open WebUI. On failure, print the end of the log. Without this option, no
	engine is started or restarted.

*--max-rtf* _FACTOR_
	The highest real-time factor that passes. The default is 1.

*--undo*
	Stop the engine, remove the files and restore backups and permissions. Group
	membership and lingering are reverted if the script added them and no other unit
	needs them. Images and volumes remain.

*--force*
	Replace foreign or edited files, keeping them as _FILE_.backup (with *--undo*,
	_FILE_.edited). Also install although a unit of that name exists.

# UPGRADES

While the old engine runs, *--start* pulls or builds a missing image. To upgrade under the
same tag, pull it yourself. An image from a Quadlet _.image_ or _.build_ unit is left to
that unit. The script saves the installed files and the running image's id, and runs
*tts-preflight-try*(1) on the new files. If that fails, the saved files are restored, the
old engine is never stopped, and the exit status is 1.

If the trial passes, proves nothing or has no room, the engine is restarted. If the new one
does not start, speak or use its device, or you press Ctrl-C, the script restores the saved
files and verifies the old engine. The last two lines of output give the cause and say
whether the old engine speaks. Volumes and model files are not restored. If the old tag has
moved, the restored file names the image by id and omits *Pull=*, *AutoUpdate=* or
*pull_policy* until the next upgrade.

A new engine that is only slow or unproven is kept. So is a failing one if no engine was
running before, or if it at least runs and the old one was known not to speak.

An install without *--start* also saves the files of a running engine. The saved state
survives a killed run. It is dropped when a new engine is kept, after a rollback or
*--undo*, and once you restart the engine with the new files yourself.

Files with secrets, and their backups, get mode 0600. Versions up to 0.2.0 installed
secrets world-readable, so replace those secrets.

# CONFLICTS

The script never changes a container, network, volume or tag that it did not create. Its
Podman volumes have the label *io.tts-preflight.unit=*_NAME_. Even with *--force*, it
installs nothing if:

- the container name, a port, the Compose project or a volume belongs to something else;
- a required network does not exist;
- a file still has an _/EDIT-ME_ placeholder;
- the udev rule or link conflicts with another unit's or a packaged rule (_tts-a_ and
  _tts.a_, for example, get the same link). Generate again with another *--unit*.

To check for conflicts, it may first enable lingering or, with *--start*, start Docker.
Without *--start*, a stopped Docker only causes a warning.

All accounts share the host's udev rules. Units with an identical rule share it, and it is
removed with the last of them. The script looks only at the units of root and of accounts
that linger.

# FILES

Quadlets go to _/etc/containers/systemd_, and other units to _/etc/systemd/system_ with
their files in _/etc/tts-preflight/NAME_. A rootless service uses _~/.config_ instead of
_/etc_, and _~/.config/systemd/user_. The udev rule goes to _/etc/udev/rules.d_.

_.FILE.sum_ and _.FILE.previous_ hold each file's checksum and saved copy.
_/var/lib/tts-preflight_ records which units need group membership and lingering.

# EXIT STATUS

0 for success, 1 for a refusal, failure or rollback, and 2 for bad usage. With *--start*,
3 if the engine has no fault but is not proven, and 4 if it is only too slow. Without
*--start*, a failing gate is reported but the status is 0.

# SEE ALSO

*tts-preflight-generate*(1), *tts-preflight-status*(1)
