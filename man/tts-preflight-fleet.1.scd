tts-preflight-fleet(1)

# NAME

tts-preflight-fleet - find the hosts that can run an engine

# SYNOPSIS

*tts-preflight fleet* [_OPTION_]... _CENSUS_|_DIR_...

# DESCRIPTION

Runs *check* against each saved census, or each _\*.json_ in _DIR_, without probing. Each
host gets a row with its best device, headroom, forecast and verdict. Each fault is then
listed once, with the affected hosts. *--verbose* adds every warning and unknown, and names
every host. A census over a day old is marked stale, but still checked. A damaged file gets
a row of its own, and saved deployments in _DIR_ are skipped. Model files are read locally.

Ready hosts come first. They are ranked by a fresh census, an accelerator, no
unknowns, forecast speed and headroom, in that order.

The deployment options are those of *tts-preflight*(1). *--from* accepts only a
deployment, and ignores its account. If *--device* matches several devices on a host,
the best is used.

# JSON

_fleet.schema.json_ describes *verdict*, *engine* and *hosts*. Each host has *host*,
*file*, *census_time*, *stale*, *device_name*, a *verdict* (ready, not-ready, or
unreadable with an *error*), and the *plan* and *findings* of
*tts-preflight-report*(5), without passes or evidence.

# EXIT STATUS

0 if some host is ready (with *--strict*, every host), 1 otherwise, and 2 for bad usage.

# SEE ALSO

*tts-preflight*(1), _docs/fleets.md_
