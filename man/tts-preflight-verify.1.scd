tts-preflight-verify(1)

# NAME

tts-preflight-verify - prove that a running engine is on its device, sound and
fast enough

# SYNOPSIS

*tts-preflight verify* [*--unit* _NAME_] [*--passive*] [_OPTION_]...++
*tts-preflight verify* *--container* _NAME_ [_OPTION_]...++
*tts-preflight verify* *--pid* _PID_ [*--url* _URL_] [_OPTION_]...++
*tts-preflight verify* *--url* _URL_ [_OPTION_]...++
*tts-preflight verify* *--audio* _FILE_ [*--text* _TEXT_] [_OPTION_]...

# DESCRIPTION

Runs the checks that its arguments allow. Processes give residency, and a URL
gives speech and timings. It contacts only URLs that were given or that the unit
publishes, follows no redirect and uses no proxy. Speech needs libsndfile and
KISS FFT, and HTTP needs libcurl.

A URL with _http://_ or _https://_ is asked as the engine's profile describes.
One with _tcp://_ is asked in Wyoming, the protocol of Home Assistant's voice
services, whatever the profile. With no profile, or with *generic*, the server's
API is detected: Wyoming, or else OpenAI's _/v1/audio/speech_.

With no *--container*, *--pid* or *--url*, the unit is _tts-engine_: a Quadlet,
or else a service of the account or of the system. A unit or a container supplies
what the command line leaves out:

[[ processes
:[ its cgroup and their descendants, less Podman's helpers; under Docker, its container's
|  engine
:  its *io.tts-preflight.engine* label or its gate; else *generic*
|  device
:  its gate; else the one accelerator that it passes
|  URL
:  its one published port; of several, *--port* or the engine's usual one. The profile gives the protocol.

For a unit that runs Compose, that is the service which looks most like a speech
engine, and *--wait* covers the time until its container runs. When nothing names a device,
work on any GPU or NPU passes, and the finding says which. So does work on the
CPU, for an engine that prefers it, such as *piper*, if it holds no accelerator
and its unit passes none.

*orpheus* has a second process, a llama.cpp server, which is watched during more
speech and must work on a GPU too. It is found by the URL that the unit gives the
engine, or named by *--companion* _UNIT_|_CONTAINER_|_PID_.

The unit's files are judged as by *status*. What fails there is only a warning while
the engine is seen to work.

# RESIDENCY

The processes are sampled ten times a second: during the syntheses, after the
warm-up, or else for *--window*. If the syntheses end too soon for the counters
to settle the question, the engine is kept speaking for 2.5 s more and watched
again. Proof is work done on the device:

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
	Passes. Where the CPU is expected, CPU time is the proof.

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
:  an RMS below 0.002 of full scale
|  length
:  under a third of what the text needs, or 2 s over three times that
|  swapped
:  samples whose bytes are in the wrong order
|  noise, tone
:  steady or pulsed noise, or a tone or buzz, in place of speech
|  clicks, hum, background
:  clicks, a steady hum or loud noise over the speech
|  clipping
:  over 5% of the samples at full scale, or many crowded below the peak
|  loop
:  a piece that repeats for 0.9 s or more, though the text does not
|  cut-off, dead-tail
:  an end in the middle of a sound, or over 2 s with no voice after it
|  same
:  one clip for two different texts

No model is used for this, and any language passes. A clip that is neither
clearly speech nor clearly faulty, such as a whisper or a single vowel, is not
proven, unless *--transcriber* hears every word of it. Fluent speech with
the wrong words passes; see *WORDS*. A WAV whose
header gives no size is read to its end.

Where a request can set the cap, it is four times what the text needs and 10 s,
so that a runaway ends soon. Where the profile expects it, the first synthesis
is repeated and must give the same samples. The runs end at the first request
that gets no whole answer.

# REQUESTS

Over HTTP, a model that is neither given nor in the profile is the one that
_/v1/models_ lists, or of several one that is for speech. If the warm-up is refused with 400 or 422, it is tried with
the first voice that the server lists, and then with the profile's
*instructions*; a detected API is then offered _tts-1_ and _alloy_. The runs use what was accepted. *--voice* is never replaced.

Over Wyoming, health is an answer to *describe* that offers text-to-speech. A
voice is sent only with *--voice*, since Piper downloads any that it is asked
for. Every synthesis is streamed, and has no seed and no frame cap.

A server that passes one of these limits, announces a wrong length or speaks the
other protocol gets one finding that says so:

[[ a reply with audio
:[ 256 MiB
|  any other reply
:  4 MiB
|  a Wyoming header line, or its data
:  1 MiB
|  a Wyoming payload
:  64 MiB
|  Wyoming events in a reply
:  100,000

# WORDS

With *--transcriber*, each synthesis is sent to your speech-to-text server once
the timings are taken. Without it, *verify.words* is skipped and says that the
words were not checked.

[[ OpenAI-style
:[ _http://HOST:PORT_, at _/v1/audio/transcriptions_
|  whisper.cpp
:  _http://HOST:PORT_, at _/inference_; for a renamed route, give the whole URL
|  Wyoming
:  _tcp://HOST:PORT_

The word error rate is the fewest words to replace, drop or add to get the
transcript, over the words of the text. Any one synthesis above *--max-wer*
fails, so a *--text* should have ten words or more.

Case, punctuation and the spacing of compounds make no error. Nor does "9" for
"nine": all numbers are known in English, Chinese and Japanese, and most up to 20
in Dutch, French, German, Italian, Portuguese, Russian and Spanish. Chinese,
Japanese, Thai, Lao, Tibetan, Burmese and Khmer go by characters. Traditional
and simplified Chinese characters count as different.

A transcriber that fails, or hears no word at all, leaves the words not proven.
It never fails the engine.

# TIMINGS AND MEMORY

The real-time factor is a synthesis's time over its audio's. It and the time to
first audio are given as median and range, of the sound syntheses. First audio
is taken from the streamed ones, where there are any. Codes per second are given
where *--engine* or the unit names a profile with *frames_per_second*.

A timing that passes under load is a pass. One that is too slow is inconclusive
when the host is past the limits of *load.pressure* or *load.temperature*, or
when other processes keep the engine's device more than 25% busy. Nothing is
known of the load on another host.

With *--measure*, the factor is shown beside its forecast. The peak memory is shown
beside the predicted need. A peak above the need warns, and gives the *--need* to
use. One far below it gives the *--need* that is enough for texts of that length, so
pass your longest by *--text* before you lower a need.

# CONTENTION

The neighbor is asked for 64 tokens of a chat completion, alone and while one
synthesis after another is in flight. More runs are interleaved. Each prompt
starts differently, and asks for no cache.

The result is inconclusive when syntheses covered under 80% of the request, when
over a quarter of a prompt came from a cache, or when the neighbor was twice as
slow alone, as a cold one is. It is also inconclusive under other load or heat,
which slow both arms and can hide what speech costs. A first token that is under
0.1 s later never fails.

# OPTIONS

The options that name the engine, device, account and output are in
*tts-preflight*(1).

*--pid* _PID_
	The engine's process, with its descendants. May be repeated.

*--url* _URL_
	The server, such as _http://127.0.0.1:8080_ or _tcp://127.0.0.1:10200_.

*--passive*
	Send no request.

*--window* _SECONDS_
	How long to watch when there is no speech. The default is 3.

*--audio* _FILE_
	Judge this clip, in any format that libsndfile reads, and ask no engine. With
	*--text*, its length is judged too, and *--transcriber* can check a WAV file.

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

*--measure*
	Measure the device first, as *check* does, for the forecast.

*--detailed-status*
	Tell kinds of fault apart in the exit status; see *EXIT STATUS*.

*--transcriber* _URL_
	A speech-to-text server, to check the words.

*--transcriber-model* _ID_
	Its model. Over HTTP, the default is the one that it lists, else _whisper-1_.

*--transcriber-language* _CODE_
	The language of the text, such as _de_. The default is _en_ for the built-in
	sentences. For *--text*, the transcriber detects it.

*--max-wer* _RATIO_
	The highest word error rate that passes, above 0 and below 1. The default is
	0.3.

*--reference* _URL_
	The same model on another backend. It gets the same requests, and
	*verify.reference* says whether faults, length, repeatability or words differ by
	more than chance; see _docs/correctness.md_. *tts-preflight-try*(1) also takes *cpu*.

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

*--api-key-file*, *--reference-key-file*, *--neighbor-key-file*, *--transcriber-key-file* _FILE_
	Each server's key, in place of its variable. Wyoming has no keys.

*--ca-file* _FILE_
	Certificates in PEM form to trust for _https://_, as with curl's *--cacert*. A
	self-signed server is refused unless its certificate is trusted. Verification
	cannot be turned off.

# ENVIRONMENT

*TTS_PREFLIGHT_API_KEY*, *TTS_PREFLIGHT_REFERENCE_API_KEY*,
*TTS_PREFLIGHT_NEIGHBOR_API_KEY*, *TTS_PREFLIGHT_TRANSCRIBER_API_KEY*

Each is sent as a bearer token to its own server only, and is never printed.
Without the first, and without *--url*, the engine gets the key that its own unit
gives it by *--api-key*, *API_KEY*, *LLAMA_API_KEY*, *LOCALAI_API_KEY* or
*VLLM_API_KEY*.

*CURL_CA_BUNDLE*, *SSL_CERT_FILE*, *SSL_CERT_DIR*

Without *--ca-file*, these name the authorities to trust, as they do for curl.
*CURL_CA_BUNDLE* sets the other two aside.

# EXIT STATUS

0 when all that ran is proven, 1 for a fault, 2 for bad usage, and 3 when there
is no fault but something is not proven.

With *--detailed-status*, two kinds of fault get their own status in place of 1:

*4*
	The engine is too slow for *--max-rtf*, and nothing else failed.

*5*
	The engine does not speak: *verify.speech* failed, or the engine has stopped.

# EXAMPLES

```
tts-preflight verify --unit tts-engine --neighbor http://127.0.0.1:8081
tts-preflight verify --url tcp://127.0.0.1:10200 \\
    --transcriber tcp://127.0.0.1:10300
sudo tts-preflight verify --user tts --passive --window 30
tts-preflight verify --engine zonos2 --url http://127.0.0.1:1919 \\
    --runs 20 --reference http://127.0.0.1:1920 --keep-audio clips
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-profile*(5), *tts-preflight-report*(5)
