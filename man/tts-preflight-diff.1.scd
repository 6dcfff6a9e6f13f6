tts-preflight-diff(1)

# NAME

tts-preflight-diff - compare two censuses of one host

# SYNOPSIS

*tts-preflight diff* [_OPTION_]... _OLD.json_ _NEW.json_

# DESCRIPTION

Reports changes in devices, drivers, permissions, the kernel, container runtimes and
the service's account, for example after an upgrade. Either file may be *-* for
standard input. Devices are matched by UUID, then by address and model, then by model.

Usage, load, temperatures and size changes up to 0.5% are ignored. Measured speeds must
differ by a factor above 1.25. Anything that only one census could see is listed as not
compared, so take both with the same options, and with *--wake* to include suspended
devices.

Each change has an action:

- *regenerate*: run *generate* and _install.sh_ again.
- *check*: the engine may no longer start or fit.
- *verify*: the engine's device or speed may have changed.
- *none*: generated units are not affected.

# JSON

```
{
  "schema_version": 1,
  "changes": [{"what", "device", "old", "new", "action", "meaning"}],
  "uncompared": [{"what", "device"}]
}
```

_device_ is null for the host. _old_ or _new_ is null if the item did not exist.

# EXIT STATUS

0 if nothing changed, 1 if something did, and 2 for bad usage or input.

# EXAMPLE

```
tts-preflight census --json --output before.json
sudo apt full-upgrade && sudo reboot
tts-preflight census --json | tts-preflight diff before.json -
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-census*(5)
