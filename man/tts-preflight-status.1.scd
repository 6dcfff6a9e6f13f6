tts-preflight-status(1)

# NAME

tts-preflight-status - say which services run, on which device, and what is
wrong now

# SYNOPSIS

*tts-preflight status* [_OPTION_]... [_NAME_]...++
*tts-preflight status* [_OPTION_]... *--log* _FILE_

# DESCRIPTION

Prints a row for each service that has to do with speech, a GPU or an NPU, or for
those that are named. Under each row come its six answers, with the cause and
the fix of any failure. It sends no
request, starts no daemon and wakes no device, so it shows that a model is on a
device, and leaves the proof of work to *tts-preflight-verify*(1).

It finds Quadlets, the services in _/etc/systemd/system_ and
_~/.config/systemd/user_ with the Compose projects that they start, and the
containers of Docker and Podman, running or not. A speech engine that was started by
hand is listed if it holds a device. Root sees every account that
lingers or is logged in. Any other account sees its own and the system's.
*--user* or *--rootful* narrows that to one.

MEMORY is what the service holds on its device, or else in RAM. RESTARTS is the
count of systemd or of the runtime.

# THE EVIDENCE

*unit.state*
	How it ended: its gate, its exit status, or the OOM killer.

*unit.residency*
	What the driver says that its processes hold.

*unit.drift*
	Files that are newer than its start, held against the running container; a
	model file that has been replaced; a node that has gone; and NVIDIA's libraries
	in another version. A change within the second of the start is missed.

The audit
	Whatever *tts-preflight-audit*(1) fails in its files on today's host, such as a
	missing model or a port that is taken. *--verbose* adds the warnings.

The *log* rules
	The current run's log. Of the journal, which needs libsystemd, the first and
	the last 2,000 lines are read; of a container's own log, the last 4,000. A
	service that is meant for the CPU may say that it found no GPU.

# ERRORS

Besides the lines that it knows, it looks for the error that ended the run or the
last request, in the last 5,000 lines: a Python traceback with its chain, a library or
symbol that the loader lacks, an errno with a path, a program that cannot be run, a
signal, a full disk or a failed download. An error that nothing explains is quoted as
*log.error*. One before a line that shows the engine ready, or serving a request, was
recovered from. In a service that still runs, an error is a warning.

It then looks at what the error names, as the engine sees it: the package that owns
a file, the owner of a folder, the first line of a script, the mount or the variable
that leads to a path. The files of an image can be read only where its layers are
directories that the caller may open, which for Docker takes root and the overlay2
driver. Otherwise, and for a pasted log, the fix is more general.

# A PASTED LOG

*--log* _FILE_
	Diagnose this log, or with *-* standard input, and no service. It may have
	journal or Compose prefixes, colour codes and binary junk, and may be UTF-16
	with a byte order mark. The last 16 MiB are read. Each finding cites the last line that shows the fault, unless a later one
	shows that the engine got its device after all.

*--tail* _N_
	With *--log*, only print its last _N_ lines, with the secrets of this host's
	services hidden. _install.sh_ shows a log this way.

*--census* _FILE_, *--device* _SELECTOR_, *--engine* _NAME_|_FILE_
	Where the log is from, for fixes that name the card's architecture and the tag
	that has it. The default is this host, its one GPU of that vendor, and the
	engine that the log betrays.

The known lines and the shapes of errors are _rules/data/log-lines.json_ and
_rules/data/errors.json_ in the source.

# OUTPUT

The JSON is a *tts-preflight-report*(5) with *services*. For *--format prometheus*,
see *tts-preflight-metrics*(7).

The exit status is 1 if something failed, or with *--strict* warned or is unknown,
and otherwise 0. A host with no such service, and a log with no fault, give 0.
A log that is empty, or that is only Docker's refusal to show it, gives 2.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-rules*(7)
