tts-preflight-try(1)

# NAME

tts-preflight-try - start one copy of a service on the side, and report what
happens

# SYNOPSIS

*tts-preflight try* [*--service* _NAME_] [_OPTION_]... _FILE_|_DIR_++
*tts-preflight try* *--command* _LINE_ [_OPTION_]...++
*tts-preflight try* *--unit* _NAME_ [_OPTION_]...++
*tts-preflight try* *--engine* _NAME_|*--image* _IMAGE_|*--from* _FILE_ [_OPTION_]...

# DESCRIPTION

Starts one copy of a Compose service, a Quadlet, a run line, a plain service or an
installed unit. With the options of *check* instead, it starts the deployment that
*generate* would write. It waits for the copy to listen, has it speak, watches its
device, reads its log and removes it. The six questions are answered by what was
seen, with the time to start, the peak memory and the real-time factor. The last two
are shown beside their predictions; see *TIMINGS AND MEMORY* in
*tts-preflight-verify*(1).

If the copy fails, the error in its log is explained as by
*tts-preflight-status*(1), and the end of the log is shown. The service's files are
judged too, as by *audit*. A fault in them that would stop the service itself, such
as a port that is taken, still fails.

# THE COPY

It has the service's image, user, devices, variables, limits and mounts. *It can
write to those mounts*, as the service does, so a model that it downloads there
stays. It differs in these ways:

- Its name starts with _tts-preflight-try-_. It has none of the service's labels,
  aliases, addresses or restart policy, no *VIRTUAL_HOST* and no *--zeroconf*, so no
  client or proxy finds it.
- It answers on a free port of the loopback interface. It joins those of the
  service's networks that exist.
- No dependency is started, and no *ExecStartPre=* is run.
- A volume, a network or a mounted folder that does not exist yet is not created.
  The copy gets an empty one that goes with it. No mount is relabelled or chowned.
- Short of memory, the kernel kills it first.

A container of the host's network gets a network of its own, unless it calls a
server on localhost and its command has a *--port* or *--uri* to change.

A plain service runs as a transient unit with the service's own settings, so systemd
creates its *StateDirectory=* and the like, as the first start would. Its
*--port*, *--uri* or *--bind* is changed. If it has none, root gives it a private
network, in which it can download nothing; any other caller is refused. Without
systemd, and for a planned plain service, the copy is a child of this program, with
no sandbox.

A setting that the copy had to do without, such as *Requires=* or *Type=notify*, is
named and leaves *starts* open. So does a dependency that is not known to start.

The copy is removed at any exit, Ctrl-C included. After SIGKILL, the next *try* for
the same runtime and account removes it.

# ROOM

No copy is started if it would not fit in the RAM, or on a device that something else
uses. Its need is *--need*, or else the larger of the engine's known need and what the
running service holds. With neither known, it is 2 GiB.

# COMPARING WITH THE CPU

With *--reference cpu*, a second copy starts once the first is gone, and gets the same
24 sentences and seeds, or as many as *--runs* says. *verify.reference* compares their
faults, length, repeatability and, with *--transcriber*, their words. It fails on a
difference that is more than chance; _docs/correctness.md_ has the limits.

The second copy has the same image and devices. Its options, such as *--use-cuda* or
*--device*, are changed for the CPU, and variables hide the GPUs from CUDA, HIP and
ggml. If it uses a GPU all the same, does not start, or would not fit in the RAM, the
comparison is unknown. Its requests may take 900 seconds.

# AN ENGINE WITH NO PROFILE

The port is the one that the copy's processes listen on. If neither the definition
nor the image names it, the container is started a second time to publish it. The API
is detected as by *tts-preflight-verify*(1). With an API that is neither OpenAI's nor
Wyoming's, *speaks* stays open, and the other answers rest on the start alone.

# OPTIONS

*--service* _NAME_
	The Compose service, where several could be meant.

*--command* _LINE_
	A *docker run* or *podman run* line. No shell reads it.

*--pull*
	Pull the image if it is not on this host. It stays afterwards. Nothing is ever
	built.

*--wait* _SECONDS_
	How long the start may take, with the first request of a known engine. The default
	is 900. Progress and the log's last line are shown every 10 s.

The options for speech, such as *--text*, *--voice*, *--runs*, *--max-rtf*,
*--transcriber* and *--detailed-status*, are those of *tts-preflight-verify*(1). The
options of a deployment are in *tts-preflight*(1). A file is tried as it is written,
so it takes none that changes its container; *--from* does.

# OUTPUT

The JSON is a *tts-preflight-report*(5) with a *trial*, which can have:

*seconds_to_start*, *port*
	When and where the copy listened.

*peak_host_bytes*, *peak_device_bytes*
	The sum of its processes' highest resident memory, and the most that the driver
	showed for them in ten samples a second.

*real_time_factor*
	The median.

*not_started*, *left_out*, *other_api*, *log*
	Why there was no copy, the settings that it lacked, whether its API is unknown, and
	the last lines of its log without secrets.

# EXIT STATUS

0 if all six answers are yes, 1 if something failed, 2 for bad usage, and 3 if no copy
was started or an answer is open.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-audit*(1), *tts-preflight-verify*(1)
