tts-preflight-verify(1)

# NAME

tts-preflight-verify - prove that an engine uses its device and speaks well and in time

# SYNOPSIS

*tts-preflight verify* [*--unit* _NAME_|*--container* _NAME_|*--pid* _PID_] [*--url* _URL_] [_OPTION_]...++
*tts-preflight verify* *--audio* _FILE_ [*--text* _TEXT_] [_OPTION_]...

# DESCRIPTION

Requests speech from a running engine, checks and times the audio, and watches which
device does the work. *verify --help* lists the options and their defaults. It contacts
only given or published URLs, without redirects or proxies. It needs libsndfile and KISS
FFT, and libcurl for HTTP.

By default it verifies the unit _tts-engine_. A unit or container supplies the processes,
engine (from its gate or its *io.tts-preflight.engine* label), device and URL. If it
publishes several ports, choose one with *--port*. Faults in its files are only warnings
while the engine works. For a unit that runs Compose, it verifies the service that looks
most like a speech engine. *--pid* includes the process's descendants, and may be repeated.

An HTTP URL is called as the profile describes, and a _tcp://_ URL with Home Assistant's
Wyoming protocol. Without a profile, Wyoming or OpenAI's API is detected.

*orpheus* has a llama.cpp server that must use a GPU too. It is found from the unit, or
named with *--companion*.

# DEVICE USE

The processes are sampled ten times a second during speech, or for *--window* seconds with
*--passive*. The evidence is engine time in fdinfo (amdgpu, i915, xe), NVML's utilization,
XDNA's completions or memory use, or the Intel NPU's busy time. Device-wide counters count
only if no other process holds the device. Engine time below 1% of CPU time is ignored. If
the syntheses end too soon for the counters to decide, the engine is kept speaking for
another 2.5 s.

If no device is named, any accelerator passes, and so does the CPU for an engine such as
Piper that was given none. The finding's *evidence.state* is:

- *working*: passes.
- *idle*: not proven. The model is loaded, but did no work.
- *unseen*: not proven. The process belongs to another account or pid namespace, or
  the driver has no counter (ROCm, Hexagon, Rockchip).
- *elsewhere*: fails. It uses another device; if it uses both, this only warns.
- *cpu*: fails. Nothing is on the device, or the device stayed idle during speech.
- *stopped*: fails. No process is left.

# SPEECH

After a health check and a warm-up, it requests *--runs* syntheses with different seeds,
streaming every second one where possible. The default texts are English; *--text* may be
repeated, and there is by default at least one run for each text. These faults are reported:

- *error*: an incomplete reply, a status other than 200, or no audio
- *empty*, *non-finite*: no samples, or infinite or NaN samples
- *runaway*: at least 90% of the frame cap
- *silent*: RMS below 0.002 of full scale
- *length*: under a third of the expected length, or over three times it plus 2 s
- *swapped*: wrong byte order
- *noise*, *tone*: these instead of speech
- *clicks*, *hum*, *background*: these over the speech
- *clipping*: over 5% of samples at full scale, or many near the peak
- *loop*: at least 0.9 s repeats
- *cut-off*, *dead-tail*: it ends mid-sound, or with over 2 s without voice
- *same*: one clip for different texts

A doubtful clip is not proven, unless *--transcriber* recognizes every word. See
_docs/speech.md_ for the accuracy. Where possible, requests cap the length at four times the
expected length plus 10 s, so that a runaway ends soon. If the profile says so, a repeated
seed must give identical samples.

Over HTTP, a missing model name is taken from _/v1/models_. If the warm-up gets status 400
or 422, it is retried with the server's first voice, the profile's *instructions*, or
_tts-1_ and _alloy_. Use *--voice* and *--speech-model* to choose these yourself. Wyoming
requests have no seed or cap, and name a voice only with *--voice*, because Piper downloads
any voice that is requested.

Each request must finish within *--request-timeout*, and the first incomplete reply ends the
runs. *--wait* limits the wait for health; it defaults to *--request-timeout* if that is given,
and otherwise to 60 seconds. With *--url* alone, a refused connection is retried only if
*--wait* is given.

Replies are limited to 256 MiB of audio, or otherwise 4 MiB. Wyoming is limited to 1 MiB
per header, 64 MiB per payload and 100,000 events.

*--audio* checks a file in any libsndfile format instead, and with *--text* its length too;
transcribing it requires WAV. *--keep-audio* saves _speech-NN.wav_ and _reference-NN.wav_
without overwriting. *--reference* is described in _docs/correctness.md_.

# WORDS

Wrong words are detected only with *--transcriber*. Give _tcp://HOST:PORT_ for Wyoming, or
_http://HOST:PORT_ for an OpenAI-style or whisper.cpp server; for a custom route, give the
whole URL. *--transcriber-model* defaults to the model that the server lists, or _whisper-1_.
*--transcriber-language* defaults to English for the built-in texts, and is otherwise detected.

Any synthesis with a word error rate above *--max-wer* fails, so use texts of ten words or
more. Case, punctuation and compound spacing are ignored. Digits match number words in
English, Chinese and Japanese, and mostly up to 20 in Dutch, French, German, Italian,
Portuguese, Russian and Spanish.
Scripts without spaces are compared by character, and traditional and simplified Chinese
count as different. If the transcriber fails or hears nothing, the words are not proven.

# TIMINGS AND MEMORY

The real-time factor and the time to first audio are given as median and range. *--max-rtf*
applies to the median. Only syntheses without faults count, and first audio is taken from
the streamed ones if there are any. A timing that passes under load is a pass. A slow result
is inconclusive if the host is overloaded or hot, or other processes keep the device over
25% busy. Load on a remote host is not seen. With *--measure*, the forecast is shown beside
the result.

The peak memory is shown beside the need, with a better *--need* if they differ much. A peak
above the need is a warning. Test your longest text before you lower it.

# CONTENTION

*--neighbor* requests 64 tokens from an OpenAI-compatible LLM server, with and without
concurrent speech, *--neighbor-runs* times each. *--max-slowdown* limits both the time to
the first token and the time per token. A first token delayed by under 0.1 s never fails.
*--neighbor-model* is required if the server lists several, because a guess could make it
swap models.

The result is inconclusive if speech overlapped under 80% of the request, over a quarter of
the prompt was cached, the server was cold, or the host was busy or hot. Load slows both
timings, and can hide the cost of speech.

# ENVIRONMENT

*TTS_PREFLIGHT_API_KEY*, *TTS_PREFLIGHT_REFERENCE_API_KEY*, *TTS_PREFLIGHT_NEIGHBOR_API_KEY*, *TTS_PREFLIGHT_TRANSCRIBER_API_KEY*
	Bearer tokens, each sent only to its own server. *--api-key-file*, *--reference-key-file*,
	*--neighbor-key-file* and *--transcriber-key-file* replace them. They are never printed,
	and Wyoming has no keys. If you give neither a key nor *--url*, the engine's key is taken
	from its unit: *--api-key*, *API_KEY*, *LLAMA_API_KEY*, *LOCALAI_API_KEY* or
	*VLLM_API_KEY*.

*CURL_CA_BUNDLE*, *SSL_CERT_FILE*, *SSL_CERT_DIR*
	Trusted authorities, as for curl, unless *--ca-file* is given. *CURL_CA_BUNDLE* overrides
	the other two. TLS verification cannot be disabled, so give a self-signed certificate to
	*--ca-file*, in PEM form.

# EXIT STATUS

0 if everything is proven, 1 for a fault, 2 for bad usage, and 3 if there is no fault but
something is not proven. With *--detailed-status*, two faults get their own status instead
of 1: 4 if the engine is only too slow, and 5 if it does not speak or has stopped.

# EXAMPLE

```
tts-preflight verify --url tcp://127.0.0.1:10200 --transcriber tcp://127.0.0.1:10300
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-report*(5)
