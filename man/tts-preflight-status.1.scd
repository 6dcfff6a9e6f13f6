tts-preflight-status(1)

# NAME

tts-preflight-status - show which services run, on which device, and what is wrong

# SYNOPSIS

*tts-preflight status* [_OPTION_]... [_NAME_]...++
*tts-preflight status* [_OPTION_]... *--log* _FILE_

# DESCRIPTION

Lists each service related to speech, a GPU or an NPU, with its six answers. It starts no
daemon, wakes no device and sends no requests, so it shows that a model is loaded on a
device, but not that it works. If a speech-to-text server is running, it prints the *verify*
command that uses it to check an engine's words.

It finds Quadlets, systemd service files and their Compose projects, Docker and
Podman containers, and manually started engines that hold a device. Root sees every
account that is logged in or has lingering enabled. Other users see their own
services and the system's. *--user* or *--rootful* selects one account.

MEMORY is what the service holds on its device, or else in RAM. RESTARTS is the count kept
by systemd or the runtime.

For each service, it checks how it last exited (*unit.state*), what its processes hold
(*unit.residency*), whether its files, model, device node or NVIDIA libraries changed after
it started (*unit.drift*), what fails in *audit* (*--verbose* adds the warnings), and the
current run's log. It reads the first and last 2,000 journal lines, which needs libsystemd,
or the last 4,000 lines of a container's log. A change in the same second as the start is
missed.

# ERRORS IN LOGS

Besides known messages, it searches the last 5,000 lines for errors such as a Python
traceback, a missing library or a failed download. An unexplained error is quoted as
*log.error*. An error is ignored if the engine recovered afterwards, and is a warning if the service still runs.

It then inspects the file or package that the error names. For files in a Docker
image, this needs root and the overlay2 driver; otherwise the fix is more general.

# OPTIONS

*--log* _FILE_
	Diagnose the last 16 MiB of this log, or of standard input with *-*. Journal and Compose
	prefixes, colour codes and UTF-16 are accepted. UTF-16 needs a byte order mark. A fault is
	dropped if a later line shows that the engine got its device.

*--tail* _N_
	With *--log*, only print the last _N_ lines, with this host's secrets hidden.

*--census*, *--device*, *--engine*
	With *--log*, say where the log came from. The default is this host, and the engine
	recognized from the log.

# EXIT STATUS

1 if something failed (with *--strict*, also if it warned or is unknown), and otherwise 0,
even if there are no services. 2 if the log is empty or contains only Docker's refusal to
show it.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-report*(5), *tts-preflight-verify*(1)
