tts-preflight-report(5)

# NAME

tts-preflight-report - the JSON that check, audit, try, verify and status print

# DESCRIPTION

The conventions are those of *tts-preflight-census*(5). _report.schema.json_ lists every key.

# KEYS

*verdict*
	ready or not-ready. It is not-ready if a finding failed, if nothing was checked, or with
	*--strict* if a finding warned or is unknown. Open questions do not affect it.

*proven*
	From *verify*: true if no finding failed or is unknown. Otherwise the verdict is not-ready.

*host*, *census_time*
	The host's name, and the time of its census.

*unchecked*
	*what* was not checked, with any *rule*, and the *command* or additional *option* that
	would check it.

*plan*
	The *engine*, *backend*, *device* (null for the CPU), *runtime*, *need_bytes*,
	*headroom_bytes* and *limited_by* (vram, gtt, host-ram, cgroup or vulkan-budget). *backend*
	is null if nothing can run the engine.

*plan.forecast*
	The real-time factor *rtf*, from *rtf_low* to *rtf_high*, with *limited_by* (bandwidth,
	latency or compute), *source* (measured, stated or driver), *bytes_per_frame*,
	*layer_passes* and any assumed *typical_model*.

*candidates*
	From *check*: whether each device is *usable*, and the *reason*.

*services*
	Each has *name*, *user*, *kind*, *engine*, *image*, *file*, *device*, *task* (tts, stt, llm or
	other) and the indexes of its *findings*. *status* adds *state*, *on_device*, *device_bytes*,
	*host_bytes* and *restarts*.

*services[].questions*
	For each of the six questions: the *answer* (yes, no or open), *rule*, *summary*, *evidence*
	(observed, inspected or inferred) and the command that it is *settled_by*.

*memory*
	Each shared *device* (null for RAM), with *device_name*, *capacity_bytes*, *free_bytes* and
	*services*. Each service has a *name* and *bytes*, *counted* as held or needed. *elastic* means
	that it can move part of its model to the CPU.

*word_checks*
	Commands that check each running engine's words with a speech-to-text server on the host.

# FINDINGS

*findings* includes passes, and a rule may have several findings or none. Each has:

*rule*, *status*, *message*
	*status* is pass, warn, fail, unknown or skip. Messages may be reworded, so match on *rule*
	and *status*.

*question*, *services*, *device*, *file*, *line*
	What it concerns. *status* also gives *service* and *user*.

*evidence*
	The figures behind it, which differ by rule.

*obsoleted_by*
	The rule whose failure caused this finding.

*advice*
	True on a pass that recommends an optional improvement.

*settled_by*
	A command that resolves an unknown or skipped finding.

*ignored*
	The original status of an ignored finding.

*fix*, *alternatives*
	The least privileged fix, and any others. Each has a *summary*, shell *commands*, *needs*
	(root, reboot, restart, rebuild), the units that it *stops*, and the main *line* to write.
	*edits* must be applied together; each has a *file*, *line*, *old* and *new* text. They
	refer to the files as they were audited, and secrets in them are hidden. *automatic* means
	that *audit --fix* applies it, and *manual* says why not.

# EXAMPLE

```
tts-preflight --json | jq -r '.findings[] | select(.status == "fail") | .rule'
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-rules*(7)
