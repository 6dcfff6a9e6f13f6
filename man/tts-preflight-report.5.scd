tts-preflight-report(5)

# NAME

tts-preflight-report - the JSON that check, audit, verify and status print

# DESCRIPTION

With *--json*, these commands print one report. Null, sizes and
*schema_version* are as in *tts-preflight-census*(5). The JSON Schema is
_share/tts-preflight/schemas/report.schema.json_ under the installation's
prefix.

# MEMBERS

*verdict*
	ready or not-ready. It is not-ready when a finding failed, and with
	*--strict* also when one warned or is unknown. A report that judged nothing
	is not-ready too.

*host*, *census_time*
	The host's name, and when it was looked at, in seconds since the epoch.

*proven*
	Only from *verify*: true when no finding failed or is unknown. While it is
	false, the verdict is not-ready.

*unchecked*
	What was not looked at. Each has *what*, and the *command* that settles it or null. Some
	have an *option*, which settles it when added to the same command line. Every
	unknown finding is among them, with its *rule*.

*plan*
	The *engine*, *backend*, *device* and *runtime*; *need_bytes* and *headroom_bytes*;
	and *limited_by*, which is vram, gtt, host-ram, cgroup or vulkan-budget.
	*device* is null for the CPU, and *backend* too when nothing can run the
	engine.

*plan.forecast*
	Null, or the real-time factor *rtf*, between *rtf_low* and *rtf_high*;
	*bytes_per_frame* and *layer_passes*; *limited_by*, which is bandwidth, latency
	or compute; the *source* of the bandwidth, which is measured, stated or driver;
	and the *typical_model*, if none was given.

*candidates*
	From *check*: each device, whether it is *usable*, and the *reason* that it
	was chosen or not.

*services*
	Each one's *name*, *user*, *kind*, *engine*, *image*, *file* and *device*; its
	*task*, which is tts, stt, llm or other; and the positions of its *findings*.
	*status* also knows its *state*, *on_device*, *device_bytes*, *host_bytes* and
	*restarts*, and gives a finding about it that *service* and *user*.

*services[].questions*
	For each of *starts*, *device*, *code*, *data*, *fits* and *speaks*: the *answer*,
	which is yes, no or open; the *rule* behind it and its *summary*; the *evidence*,
	which is observed, inspected or inferred; and for an open one, the command that it
	is *settled_by*. *verdict* does not depend on open questions.

*findings*
	All of them, passes too. A rule may have several, or none.

# A FINDING

*rule*
	An id out of *tts-preflight-rules*(7).

*question*, *services*
	The question that it bears on, and the names of the services that have it.

*obsoleted_by*
	The rule whose failure is the cause of this finding, if any.

*status*
	pass, warn, fail, unknown or skip. Unknown means that the rule could not
	tell; it is never a pass.

*advice*
	True on a pass that names good practice which is not followed. Nothing
	goes wrong on this host without it. The text shows it as NOTE, under
	*--verbose*.

*settled_by*
	On some unknown or skipped findings: a line for a shell that finds out.

*message*
	For people. Its wording may change, so match on *rule* and *status*.

*device*, *file*, *line*
	What it is about; null where that does not apply.

*evidence*
	The figures behind it. Each rule has members of its own.

*fix*
	Null, or the way to mend it that takes the least privilege: a *summary*;
	*commands*, which are lines for a shell; *needs*, out of root, reboot,
	restart and rebuild; and *stops*, the units that it would stop.

	A fix in your files has *edits*, each with a *file*, a *line*, the *old* lines
	from there on, and the *new* text. They belong together, and refer to the files
	as they were audited. Secrets in them are hidden. *automatic* marks a fix that
	*audit --fix* applies, and *manual* says why one is not: it is a choice, it needs a
	step on the host first, or the file cannot be edited. *line* is the main line to write.

*ignored*
	On a skip, the status that it had before the user ignored it.

*alternatives*
	Other fixes, where there are any.

# EXAMPLE

```
$ tts-preflight --json | jq -r '.findings[] | select(.status == "fail") | .rule'
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-metrics*(7)
