tts-preflight-diff(1)

# NAME

tts-preflight-diff - say what an update changed, and what that means

# SYNOPSIS

*tts-preflight diff* [*--json*] [*--output* _FILE_] _OLD.json_ _NEW.json_

# DESCRIPTION

Compares two censuses of one host, either of which may be *-* for standard
input. It looks at devices, their addresses, drivers, firmware, memory sizes,
nodes and permissions; at the kernel and its options, Mesa, NVIDIA's stack, CDI
specs, XRT, Podman, Docker and SELinux; at the account's groups and limits; and at
probes that began or ceased to fail.

A device is recognised by its UUID, else by its address and model, else by its
model alone. So a card that moved is one change, not a loss and a gain.

Usage, load, temperatures, time stamps, running units and the ACL entry of a
seat login are no change. Nor is a size that moved by half a percent or less, as
RAM and GTT do from boot to boot. Speeds count where both censuses measured
them undisturbed, and one is over 1.25 times the other.

What only one census could see is listed as not compared, and is no change. That
happens when a device was asleep or a probe was skipped. Take both censuses in
the same way, with *--wake* to include sleeping devices.

# ACTIONS

Each change comes with one:

*regenerate*
	The generated files no longer suit the host. Run *generate* and its
	_install.sh_ again.

*check*
	It can keep the engine from starting or fitting, which *check* tells.

*verify*
	It can change where or how well the engine runs, which *verify* tells.

*none*
	Generated units are not affected.

# JSON

```
{
  "schema_version": 1,
  "changes": [{"what", "device", "old", "new", "action", "meaning"}],
  "uncompared": [{"what", "device"}]
}
```

_device_ is null for the host. _old_ or _new_ is null for what did not exist.

# EXIT STATUS

0 when nothing changed, 1 when something did, 2 for bad usage or input.

# EXAMPLE

```
$ tts-preflight census --json --output before.json
$ sudo apt full-upgrade && sudo reboot
$ tts-preflight census --json | tts-preflight diff before.json -
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-census*(5)
