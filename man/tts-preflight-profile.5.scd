tts-preflight-profile(5)

# NAME

tts-preflight-profile - the JSON description of an engine

# DESCRIPTION

Give a profile with *--engine* _FILE_, or install it as in *tts-preflight-data*(5). It must match
_profile.schema.json_, and unknown keys are errors. *explain* _FILE_ validates one, and
*explain --json* _ENGINE_ prints a built-in one to start from. Sizes are strings such as *"4GiB"*,
and lists of globs are separated by commas.

```
{
  "schema_version": 1, "name": "mine", "summary": "my engine",
  "need": "2GiB", "port": 5000, "entrypoint": "/app/serve",
  "args": [["-m", "{{model}}"], ["--listen", "{{host}}:{{port}}"]],
  "models": [{"role": "model", "format": "gguf"}],
  "backends": [{"name": "vulkan"}, {"name": "cpu"}],
  "speech": {"path": "/api/say", "encoding": "form", "body": {"input": "{{text}}"}}
}
```

# GENERAL KEYS

*schema_version*, *name*, *summary*
	Required. The version is 1.

*need*, *port*, *backends*
	The typical memory, the usual port and the backends. Required, unless inherited. Backends
	are listed best first. If *cpu* is first, an accelerator is used only on request.

*extends*
	A built-in engine that supplies missing top-level keys. A profile with its own *args* does not
	inherit *newer_options*. With its own *args* or *volumes*, it inherits neither
	*without_container* nor *model_download*.

*task*
	*tts* (the default), *stt*, *llm* or *other*. Among several services, one with *tts* is
	taken as the speech engine.

*recognized_by*
	Globs that identify a service by its command line, its container name, or its image's
	_NAME_:_TAG_ without registry and namespace.

*notes*
	Text for *explain*.

*catalog*
	Lists the engine in *suggest*, with *languages*, *cloning*, the model's *license* and *download*
	size, a manual *setup* step, *claimed_speed* (*times_realtime*, *on* which hardware), *source* and
	*date*.

# MEMORY

*compute*
	The allowance for compute buffers, added to the models. It should cover the longest
	request, but not CUDA's own 600 MiB. The default is 1 GiB.

*peak_option*
	The *name* and *value* of an option that limits the peak, and the extra need *without* it.
	*need* and *compute* assume that value or a smaller one.

*host_need*
	RAM needed beside a discrete GPU. The default is 512 MiB.

*card_share*, *shared_memory*
	The fraction of the card that the engine reserves (0 to 1), and the size of _/dev/shm_.

# RUNNING THE ENGINE

*image*, *entrypoint*
	The default image, and the server's path in it.

*args*, *env*, *config*
	Groups of arguments, environment variables, and the content of a JSON file to mount. See
	*PLACEHOLDERS*.

*newer_options*
	Options that are passed only if the program's usage text has them. Each maps to true or false,
	which applies when the program cannot be read.

*args_variable*
	An environment variable that the engine appends to its arguments.

*loopback_env*
	Environment variables set only when rootless Podman publishes on loopback.

*volumes*
	Persistent paths, by name. Each becomes the volume _UNIT_-_NAME_.

*switch*
	The *argument* that enables the GPU, or the *variable* whose *off* values disable it.

*framework*, *modules*, *dtype*
	The engine's framework (*torch*, *onnxruntime* or *ctranslate2*), the Python modules that probes
	import, and the model's default data type.

*companion*
	A second process: its *engine*, and the *variable* that holds its URL.

*model_option*
	The option that must name a model for the image to start.

*model_download*
	Extra *env* and replacement *args* that download the model into a *volume*. Not used with *--exec*,
	a container's *--entrypoint*, or a mount that replaces the volume.

*web_ui_ports*
	Web interface ports, which a service may publish instead of *port*.

These flags default to false:

- *cpu_only_image*: no tag of *image* can use an accelerator.
- *model_in_image*: the published images contain the model.
- *non_root*: the image runs as an ordinary user.
- *needs_exec*: there is no default command line.
- *fixed_port*, *listens_everywhere*: the engine's port, or its address, cannot be changed.
- *health_checks_port*: the image's health check uses *port*, so *--port* changes only the published port.
- *loads_on_request*: running without a loaded model is normal.

# PLACEHOLDERS

*args*, *env*, *config* and *cmake* may contain these. An argument group or *config* key is omitted if
one of its placeholders has no value.

- {{host}}, {{port}}: where to listen
- {{backend}}, {{device}}: the backend's *name* and *device*
- {{arch}}, {{compute_capability}}: such as gfx1151 and 86
- {{core}}: the number of a Hexagon core
- {{config}}: the path of the configuration file
- {{_ROLE_}}: the path of the model in that role

# WITHOUT A CONTAINER

With *--runtime none* and no *--exec*, *without_container* applies if *--entrypoint* is Python or matches
*launchers*, such as *uvicorn*. The unit then runs that directory's Python with these *args*, and adds
these *env* and *volumes*. Paths in volumes are mapped to the state directory.

*source_file* is a path that must exist in the working directory. That directory is *--workdir*, or the
parent of a venv named _.venv_, _venv_ or _env_, or else the venv itself.

# BACKENDS

*name*, *why*, *device*
	A value of *--backend*, the reason for its rank, and the engine's name for the device.

*args*, *env*, *cmake*
	Added to the profile's.

*image*, *compute*, *config*, *dispatches*
	Replace the profile's.

*omits*, *roles*
	The *newer_options* that it never gets, and the optional models that it requires.

*default_targets*, *min_firmware*
	The GPU architectures of a default build, such as *75;86*, and the oldest working XDNA firmware.

*limits*
	Warning thresholds: *session* size, supported *tensor_types*, and *quantized_rows* per tensor.

# IMAGES AND WHEELS

Rows have a *source* and *date* (YYYY-MM-DD), and optionally a *machine* such as *aarch64*;
a wheel without one is for x86-64. The first match wins, and a profile's rows come before
inherited ones. *images_source* names the release that the images were read from.

A row of *images* has the *image*, globs for its *tags*, the packages that it *holds* (such
as *torch==2.8.0+cu128* or *ggml+vulkan*), its base's *cuda* release and its *env*.
*asks_for_device* means that the image sets the *switch* itself. *generate* and the fixes
offer only images whose name has a tag.

A row of *wheels* has the *package*, a *flavor* such as *cu128*, the versions *from* and *to*, its
*targets* such as *"sm_80 compute_90"*, and *perhaps* a target that only some builds have.

# MODELS

Each *--model* takes the first free *role* in *models* that matches.

*format*, *architectures*, *file_names*, *contains*
	What matches: *gguf*, *onnx* or *folder*; GGUF architectures; name globs, used when the architecture
	cannot decide; and files required in a directory.

*settings*
	Required keys in _NAME.onnx.json_, with their types (*integer*, *string* or *object*). Dots
	join the parts of a nested key.

*default*, *example*
	The value when no file is given, and a file name to show in advice.

*download_names*
	Globs of the voice names that the engine can download. *--voice* warns about any other
	name, unless *--model* is given.

*optional*, *repeats*, *copies*
	Whether the role may be empty or take several files, and how often the weights are loaded.

*tensor_types*
	Supported types. Others cause a warning.

*kv_cache*
	A *size*, or *positions* and *element_bytes* to compute it from the header keys under
	*key_prefix*, by default the architecture.

# BUILD

*build* has common *cmake* options, each backend's option in *switches*, and *notes* for the
build file. *"needs": ["espeak"]* adds eSpeak-ng, which the roles *espeak_library* and
*espeak_data* can supply. The chosen backend's switch is set ON and the others OFF. Without
*build*, there is nothing to build.

# SPEECH

*speech* describes the request that *verify* sends. Without it, *verify* only watches.

*protocol*
	*http* (the default) or *wyoming*, which needs no other key. HTTP needs *path* and a place
	for the text.

*method*, *path*, *encoding*
	*POST* (the default) or *GET*; the path; and *json* (the default), *form* or *multipart*.

*body*, *query*
	The request's fields. With *GET*, both go in the query string. Strings may contain {{text}}, {{voice}},
	{{instructions}}, {{model}}, {{seed}} and {{max_frames}}; the last two become numbers when they stand
	alone. A field whose placeholder has no value is omitted.

*keys*
	Alternatively, maps those six names to top-level fields of *body*, whose values are then defaults.

*audio_url*
	The key of a JSON reply that holds the WAV file's URL. Only its path is used. By default the reply
	itself is the WAV file.

*voice_file*
	Globs for a mounted recording whose path is the default voice.

*voices*, *instructions*
	The path that lists voices, and a voice description. Both are fallbacks for a refused request.

*openai*
	The *model* and *voice* to print for Open WebUI. It also marks the server as OpenAI-compatible.

*health*, *loading*
	The path to wait on (by default _/health_), and the reply *values*, optionally under a JSON *key*, that
	mean the model is still loading.

*stream*
	Changes to the *body* for streaming, and the *format* (*s16le* or *f32le*) and *sample_rate* of the raw
	mono reply.

*frames_per_second*, *max_frames*, *max_frames_from*
	The frame rate, the usual frame cap, and the *path* and *key* at which the server reports the real cap.

*repeatable*
	True if the same text and seed give identical samples.

# SPEED

*speed* describes the work per audio frame of the model in *role*; see _docs/forecast.md_.
Without it, the engine gets no forecast.

*stages*
	Globs of *tensors* (*#* matches a block number), and their *repeats* per frame. Each _attn_norm.weight_
	counts as a layer pass.

*layer_passes*, *experts_used*
	The layer passes of a model that is not GGUF, all of which is assumed to be read once; and
	the active experts, where the header does not give them.

*dispatches*, *submits*, *codec_multiply_adds*
	Dispatches per layer pass (by default 19), and submissions (by default 1) and codec work
	per frame.

*rates*
	A different *frames_per_second* for matching model *names*.

*typical*
	The model assumed by default: *name*, *frames_per_second*, *bytes*, *weights* and *layer_passes*.

# FAULTS

Each known bug in *faults* has an *id*, *message*, *fix*, *source* and the versions it was *seen_in*. Its
*status* is *note* (shown only by *explain*), *warn*, or *fail*, which excludes the backend and must be
*confirmed*.

All conditions in *when* must hold: *backends*, *driver* and *arch* (globs), *integrated*,
*setting* (a model's JSON *file* whose *key* *lacks* a number) and *program* (which *has*
one string and *lacks* another).

# SEE ALSO

*tts-preflight*(1), *tts-preflight-data*(5)
