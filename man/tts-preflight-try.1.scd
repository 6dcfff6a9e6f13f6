tts-preflight-try(1)

# NAME

tts-preflight-try - start a temporary copy of a service, and report what happens

# SYNOPSIS

*tts-preflight try* [_OPTION_]... _FILE_|_DIR_|*--command* _LINE_|*--unit* _NAME_++
*tts-preflight try* [_OPTION_]... *--engine* _NAME_|*--image* _IMAGE_|*--from* _FILE_

# DESCRIPTION

Starts a copy of a service as it is written or, in the second form, as *generate* would
write it. It tests the copy as *tts-preflight-verify*(1) does, with the same speech options,
explains any error in its log, and removes it. The service's files are audited too. *--wait*
limits the start, by default to 900 seconds. A fault that would stop the real service, such
as a port that is taken, fails even if the copy works. Options that change the container are
accepted only in the second form.

Nothing is built, and a missing image is pulled only with *--pull*; it stays afterwards. No
copy starts if it would not fit in RAM or on a device that is in use. Its need is *--need*,
or the larger of the known need and what the running service holds, or else 2 GiB.

For an engine without a profile, the port and API are detected, which may take a second
start. If the API is neither OpenAI's nor Wyoming, *speaks* stays open.

# THE COPY

The copy has the service's image, user, devices, environment, limits and mounts. *It can
write to those mounts*, so a model that it downloads there stays. It differs in these ways:

- It is named _tts-preflight-try-\*_, and does not get the service's labels, aliases,
  addresses, restart policy, *VIRTUAL_HOST* or *--zeroconf*, so clients do not find it.
- It listens on a free loopback port, and joins the service's existing networks. Host
  networking is replaced by a private network, unless the engine calls a server on localhost
  and its port can be changed.
- Dependencies and *ExecStartPre=* are not run. Omitted settings, such as *Requires=* or
  *Type=notify*, are listed and leave *starts* open. So does a dependency that is not known
  to start.
- Missing volumes, networks and directories are replaced by temporary ones. Nothing is
  relabelled or chowned.
- The OOM killer picks it first.

A service without a container runs as a transient unit, with its *--port*, *--uri* or
*--bind* changed. If it has none of these, the copy needs root and gets no network.
systemd creates its *StateDirectory=* as a first start would. Without systemd, or in the
second form with *--runtime none*, the copy is an unsandboxed child process.

The copy is removed on exit, including Ctrl-C. After SIGKILL, the next *try* for the same
runtime and account removes it.

# COMPARING WITH THE CPU

With *--reference cpu*, a second copy runs afterwards with its GPUs hidden and options such
as *--use-cuda* changed for the CPU. Both get the same 24 sentences and seeds, or *--runs*
of them; see _docs/correctness.md_. Its requests may take 900 seconds. If it does not start,
does not fit, or still uses a GPU, the comparison is unknown.

# JSON

The *tts-preflight-report*(5) has a *trial*, with *seconds_to_start*, *port*,
*peak_host_bytes*, *peak_device_bytes* (sampled ten times a second) and the median
*real_time_factor*. *not_started* says why there was no copy, *left_out* lists omitted
settings, *other_api* marks an unknown API, and *log* has the last lines.

# EXIT STATUS

0 if all six answers are yes, 1 if something failed, 2 for bad usage, and 3 if no copy
started or an answer is open.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-audit*(1)
