tts-preflight-fleet(1)

# NAME

tts-preflight-fleet - say which of many hosts can take an engine

# SYNOPSIS

*tts-preflight fleet* [_OPTION_]... _CENSUS_|_DIR_...

# DESCRIPTION

Runs *check* for one deployment against each saved census, and probes nothing. Of
a _DIR_ it reads each _\*.json_ that is no saved deployment.

Each host gets one row: its name, the age of its census, its best device, the
headroom there, the forecast if the census was taken with *--measure*, and the
verdict with its first cause. A host that shares its name goes by its file. A
census over a day old is marked stale, and judged all the same. A damaged file is
one row.

Ready hosts come first. Among them a fresh census beats a stale one, an
accelerator the CPU, and a host with nothing unknown the others. Then comes a host
that is forecast to keep up, the fastest first, and last the headroom decides.

Below the table each fault stands once, with the hosts that have it, and the
message and fix of the first of them.

# OPTIONS

Those of *THE DEPLOYMENT* in *tts-preflight*(1). *--from* takes only a saved
deployment, and leaves out its account, since each census has its own. Where
*--device* matches several devices of a host, the best counts. Models are read
here.

*--strict*
	Succeed only if every host is ready.

*--verbose*
	Show every warning and unknown, and every host's name under a fault.

*--format* *text*|*json*|*prometheus*, *--output* _FILE_
	The JSON has *verdict*, *engine* and *hosts*. Each host has *host*, *file*,
	*census_time*, *stale*, *device_name*, a *verdict* of ready, not-ready or
	unreadable (with the *error*), and the *plan* and *findings* of
	*tts-preflight-report*(5), without passes or evidence. Its schema is
	_fleet.schema.json_.

# EXIT STATUS

0 when some host is ready, 1 when none is, 2 for bad usage.

# EXAMPLE

```
tts-preflight fleet --from tts censuses
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-census*(5), *tts-preflight-metrics*(7)
