tts-preflight-verify(1)

# NAME

tts-preflight-verify - prove that a running engine is on its device, sound and
fast enough

# SYNOPSIS

*tts-preflight verify* [*--unit* _NAME_] [*--passive*] [_OPTION_]...++
*tts-preflight verify* *--pid* _PID_ [*--url* _URL_] [_OPTION_]...++
*tts-preflight verify* *--url* _URL_ [_OPTION_]...

# DESCRIPTION

Runs the checks that its arguments allow. Processes give residency, and a URL
gives speech and timings. It contacts only URLs that were given or that the unit
publishes, follows no redirect and uses no proxy. Speech needs libcurl and
libsndfile.

With neither *--pid* nor *--url*, the unit is _tts-engine_. A unit supplies
what the command line leaves out:

[[ processes
:[ its cgroup and their descendants, less Podman's helpers
|  engine
:  its *io.tts-preflight.engine* label or its gate; else *generic*
|  device
:  its gate; else the one accelerator that it passes
|  URL
:  its one published port; of several, *--port* or the engine's usual one

A plain systemd service gives its processes alone. When nothing names a device,
work on any GPU or NPU passes, and the finding says which.

# RESIDENCY

The processes are sampled ten times a second: during the syntheses, after the
warm-up, or else for *--window*. Proof is work done on the device:

[[ amdgpu, i915, xe
:[ engine time or cycles in fdinfo
|  NVIDIA
:  NVML's utilization for the process
|  XDNA
:  its contexts' completions, or engine time; else *mem_usage* rising
|  Intel NPU
:  the device's busy time

*mem_usage* and the Intel NPU's busy time are the whole device's, so they count
only while no other process is seen to hold it. Engine time below 1% of the CPU
time does not count. The finding's *evidence.state* is one of:

*working*
	Passes. With *--backend cpu*, CPU time is the proof.

*idle*
	Not proven: it is loaded on the device, and nothing happened.

*elsewhere*
	Fails: it works, or is loaded, on another device. If it works on the chosen
	one too, this is a warning.

*cpu*
	Fails: it has put nothing on the device, or the device stayed idle while it
	spoke or kept half a core busy.

*unseen*
	Not proven: the process is another account's, the driver's pids are those of
	another pid namespace, or nothing counts the work. That is so for ROCm,
	Hexagon and Rockchip.

*stopped*
	Fails: no process is left.

# SPEECH

It waits for health, discards a warm-up, and makes *--runs* syntheses, each with
another seed. Where the engine can stream, every second one does. Failures are
given as k of n:

[[ error
:[ no whole answer, a status other than 200, or something other than audio
|  empty
:  no samples, as in a WAV of 44 bytes
|  non-finite
:  a sample that is infinite or not a number
|  runaway
:  90% of the frame cap or more
|  silent
:  an RMS below 0.005 of full scale
|  length
:  under a third of what the text needs, or 2 s over three times that

Where a request can set the cap, it is four times what the text needs and 10 s,
so that a runaway ends soon. Where the profile expects it, the first synthesis
is repeated and must give the same samples. The runs end at the first request
that gets no whole answer. Nothing judges whether the words are the right ones.

# TIMINGS

The real-time factor is a synthesis's time over its audio's. It and the time to
first audio are given as median and range, of the sound syntheses. First audio
is taken from the streamed ones, where there are any.

On this host, timings are inconclusive when *load.pressure* or
*load.temperature* would warn, or when other processes keep the engine's device
more than 25% busy. Nothing is known of the load on another host.

# CONTENTION

The neighbor is asked for 64 tokens of a chat completion, alone and while one
synthesis after another is in flight. More runs are interleaved. Each prompt
starts differently, and asks for no cache.

The result is inconclusive when syntheses covered under 80% of the request, when
over a quarter of a prompt came from a cache, or when the neighbor was twice as
slow alone, as a cold one is. A first token that is under 0.1 s later never
fails.

# OPTIONS

The options that name the engine, device, account and output are in
*tts-preflight*(1).

*--pid* _PID_
	The engine's process, with its descendants. May be repeated.

*--url* _URL_
	The server, such as _http://127.0.0.1:8080_.

*--passive*
	Send no request.

*--window* _SECONDS_
	How long to watch when there is no speech. The default is 3.

*--text* _TEXT_, *--voice* _NAME_, *--speech-model* _ID_
	What to say, in which voice, and by which model of a server that has several.
	*--text* may be repeated; the default is four sentences in English.

*--runs* _N_
	The default is 4, or one for each *--text* if that is more.

*--keep-audio* _DIR_
	Save each synthesis as _speech-NN.wav_ or _reference-NN.wav_. It overwrites
	nothing.

*--max-rtf* _FACTOR_
	The highest median real-time factor that passes. The default is 1.

*--reference* _URL_
	The same model on another backend. It gets the same requests, and
	*verify.reference* says whether the backend causes the failures.

*--neighbor* _URL_, *--neighbor-model* _ID_
	An OpenAI-compatible LLM server. The model is required when it lists several,
	since a guess could make it swap models.

*--neighbor-runs* _N_
	Requests in each arm. The default is 1.

*--max-slowdown* _RATIO_
	The limit for both the time to first token and the time for each token. The
	default is 2.

*--request-timeout* _SECONDS_
	The deadline for each request. The default is 120.

*--wait* _SECONDS_
	How long to wait for health. The default is *--request-timeout* if that is
	given, else 60. With *--url* alone, a refused connection is retried only if
	this is given.

*--api-key-file*, *--reference-key-file*, *--neighbor-key-file* _FILE_
	Each server's key, in place of its variable.

# ENVIRONMENT

*TTS_PREFLIGHT_API_KEY*, *TTS_PREFLIGHT_REFERENCE_API_KEY*,
*TTS_PREFLIGHT_NEIGHBOR_API_KEY*

Each is sent as a bearer token to its own server only, and is never printed.

# EXIT STATUS

0 when all that ran is proven, 1 for a fault, 2 for bad usage, and 3 when there
is no fault but something is not proven.

# EXAMPLES

```
tts-preflight verify --unit tts-engine --neighbor http://127.0.0.1:8081
sudo tts-preflight verify --user tts --passive --window 30
tts-preflight verify --engine zonos2 --url http://127.0.0.1:1919 \\
    --runs 20 --reference http://127.0.0.1:1920 --keep-audio clips
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-profile*(5), *tts-preflight-report*(5)
