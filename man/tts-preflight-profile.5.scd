tts-preflight-profile(5)

# NAME

tts-preflight-profile - the description of an engine

# DESCRIPTION

A profile is one JSON file of up to 1 MiB, given with *--engine* _FILE_. It is
validated strictly against _profile.schema.json_: an unknown key is an error.
*tts-preflight explain* _FILE_ checks and describes one, and *explain --json*
_ENGINE_ prints a built-in one to start from. A profile in a data directory counts
as built in; see *tts-preflight-data*(5).

A size is a string such as *"4GiB"*.

# KEYS

*schema_version*, *name*, *summary*
	Required. The version is 1.

*extends*
	A built-in engine, which supplies each top-level key that is left out.

*need*, *port*, *backends*
	Required, unless inherited: the typical memory, the usual port, and the
	backends, the best first. Where *cpu* is first, an accelerator is used only
	when *--device* or *--backend* asks for one.

*compute*
	The allowance for compute buffers, added to the models. The default is 1 GiB.
	It should cover the longest request, but not the 600 MiB of CUDA itself.

*peak_option*
	The *name* and *value* of an option that bounds the peak. *need* and *compute*
	assume that value or a smaller one. Any other command line needs the size in
	*without* more.

*host_need*
	Host RAM that the engine takes beside a discrete GPU. The default is 512 MiB.

*image*, *entrypoint*
	The default image, and the server's path in it.

*cpu_only_image*
	True if *image*, whatever its tag, can use no accelerator. The other backends
	then need another image, given by *--image*.

*framework*
	*torch*, *onnxruntime* or *ctranslate2*, for an engine that computes with one.

*modules*
	The engine's own Python modules. *--python* and *--probe-image* import each
	whose package is installed.

*images*, *images_source*, *wheels*
	What published images hold, as of which release and date, and wheels that the
	built-in tables lack; see *IMAGES AND WHEELS*.

*switch*
	The *argument* without which the engine uses no GPU, or the *variable* that
	keeps it off one when its value matches the globs in *off*.

*dtype*
	What the model is loaded as, unless the command line has *--dtype*.

*card_share*, *shared_memory*
	The part of a whole card that it claims, from 0 to 1; the size of its
	_/dev/shm_.

*companion*
	A second process: its *engine*, and the *variable* that holds its URL.

*non_root*, *fixed_port*, *needs_exec*
	True if the image runs as an ordinary user; if it listens on *port* whatever
	is asked; if the engine has no command line without *--exec*.

*listens_everywhere*
	True if the engine has no option for its address, so that *--listen* has no effect
	on the host's network.

*web_ui_ports*
	Ports of a web interface in the same image. A service that publishes one of them
	and not *port* is not at fault.

*recognized_by*
	Globs, separated by commas, for a service whose image is not in *images*. Each is
	matched against the whole command line, the image as _NAME_:_TAG_ without its
	registry and namespace, and the container's name.

*task*
	What the engine does: *tts* (the default), *stt*, *llm* or *other*. Of several
	services, one whose task is *tts* is taken for the speech engine.

*model_in_image*
	True if the engine's published images contain its model.

*model_option*
	The option that names the model, if *image* does not start without it.

*loads_on_request*
	True if it may run with no model loaded, which *status* then does not report.

*args*
	Groups of words, such as *["--port", "{{port}}"]*. A group with a
	placeholder that has no value is left out whole.

*newer_options*
	The options in *args* that only some builds have. Each is given if the program's
	usage text has it. Its value here, true or false, decides when the program cannot
	be read. A profile with its own *args* does not inherit this.

*args_variable*
	An environment variable that the engine appends to its arguments.

*env*, *loopback_env*
	Environment variables, by name. Those in *loopback_env* are set only under rootless Podman, when the
	port is published on loopback alone.

*health_checks_port*
	True if the image's health check asks *port*. *--port* then moves only the
	published port, unless *--network* or *--exec* is given.

*config*
	The content of a JSON file to generate and mount for the engine. A member with a
	placeholder that has no value is left out.

*volumes*
	Paths in the container that are kept across restarts, by name. Each is a
	volume called _UNIT_-_NAME_.

*model_download*
	For an engine that does not download its model by itself: the *env* to add, and
	the *args* that replace the profile's in a container, so that it does. They are
	left out with *--exec*, with *--entrypoint* in a container, and when the user
	mounts something in place of the named *volume*.

*without_container*, *models*, *build*, *speech*, *speed*, *faults*
	See below.

*notes*
	Sentences for *explain*.

*catalog*
	Lists the engine in *suggest*, unless it is null. It may have *languages*, as in
	"en de"; *cloning*; the model's *license*; *setup*, a step that the user must take
	besides deploying it; *download*, the size of the default model; *claimed_speed*,
	the project's own figure, with *times_realtime* and the hardware that it is *on*;
	and the *source* and *date* of these.

# PLACEHOLDERS

In *args*, *env*, *config* and *cmake*:

[[ {{host}}, {{port}}
:[ where to listen
|  {{backend}}, {{device}}
:  the backend's *name* and *device*
|  {{arch}}, {{compute_capability}}
:  such as gfx1151, and 86
|  {{core}}
:  the number of a Hexagon core
|  {{config}}
:  the path of the configuration
|  {{_ROLE_}}
:  the path of that model

# WITHOUT A CONTAINER

An image supplies a Python engine's command line, environment and working
directory. With *--runtime none* they come from *without_container*, if *--entrypoint*
is a Python interpreter or one of the *launchers*, and there is no *--exec*.

*launchers*
	Globs for scripts such as *uvicorn*. The service starts the _python3_ in the
	same directory instead.

*source_file*
	A path in the engine's source tree, if the engine must start there. The working
	directory is then *--workdir*, or else the directory that contains the virtual
	environment (_.venv_, _venv_ or _env_), or else the environment itself.
	*generate* refuses a directory that lacks this path.

*args*
	The interpreter's arguments, in place of the profile's. *fixed_port* then does
	not apply.

*env*, *volumes*
	Added to the profile's. A value that is a path in a volume becomes the matching
	path in the service's state directory.

A profile with its own *args* or *volumes* inherits neither *without_container* nor
*model_download*.

# BACKENDS

*name*
	*vulkan*, *cuda*, *hip*, *xdna*, *hexagon*, *rknn* or *cpu*.

*why*
	Why it ranks above the next.

*device*
	The engine's name for the device. The service is given only that device.

*args*, *env*, *cmake*
	Added to the profile's.

*image*, *compute*, *config*, *dispatches*
	In place of the profile's.

*omits*
	Those of *newer_options* that this backend is never given.

*roles*
	Optional models that this backend requires.

*default_targets*
	The GPU architectures that the engine's own build takes when it is given none,
	as a CMake list such as *75;86*. *audit* compares them with the GPU.

*min_firmware*
	The oldest XDNA firmware that works.

*limits*
	Limits that only cause a warning: the size of a *session*, the *tensor_types* that run, and
	the most *quantized_rows* in a tensor.

# IMAGES AND WHEELS

The first row that matches counts. A profile's rows come before those that it
inherits. *machine*, such as *aarch64*, limits a row to that processor; a wheel
without it is for x86-64.

A row of *images* has:

*image*, *tags*
	The name, and globs for the tags that the row is about; by default the tag in
	the name. *generate* and the fixes offer only names that have a tag.

*holds*
	Packages, separated by spaces, such as *torch==2.8.0+cu128*,
	*onnxruntime-gpu==1.24* or *ggml+vulkan*. Leave out what is not known.

*cuda*
	The CUDA release of its base, which NVIDIA's hook compares with the driver.

*env*
	Environment variables that the image sets itself.

*asks_for_device*
	True if the image itself decides whether to give the *switch*.

*source*, *date*
	Where this was read, and when, as YYYY-MM-DD. A wheel has them too.

A row of *wheels* has the *package* (*torch* or *onnxruntime-gpu*), its *flavor*
such as *cu128*, the versions *from* and *to* such as *2.8.1*, its *targets* such as
*"sm_75 sm_80 compute_90"*, and *perhaps* one that only some builds have.

# MODELS

Each file that the user names takes the first free role that suits it.

*role*
	Its name, which is also its placeholder.

*format*
	*gguf*, *onnx* or *folder*. Left out, any file will do.

*architectures*
	The values of *general.architecture* that suit.

*file_names*
	Globs, separated by commas. They decide when there are no *architectures*,
	and for a file that cannot be read, as on another host.

*contains*
	Files that the directory must contain.

*settings*
	For _NAME.onnx_: the keys that _NAME.onnx.json_ beside it must hold, each with
	its type, *integer*, *string* or *object*. Dots join the parts of a key.

*default*
	What the placeholder stands for when no file is named, such as the name of a
	voice that the engine downloads.

*tensor_types*
	Types that the engine runs. Any other warns.

*example*
	A file name for placeholders and advice.

*optional*, *repeats*
	True if the role may be left empty; if it takes any number of files.

*copies*
	How many times the weights are loaded.

*kv_cache*
	Its *size*. With *positions* and *element_bytes* it is worked out from the
	header instead, whose keys start with *key_prefix* or else the architecture.

# BUILD

Left out, the engine has nothing to build.

*cmake*
	Options for every backend.

*switches*
	The CMake option of each backend. The chosen one is set ON, and the others
	OFF.

*needs*
	*["espeak"]* adds eSpeak-ng's library and data to the packages. Without a
	container the host must have them, or the roles *espeak_library* and *espeak_data*.

*notes*
	Comments for the build file.

# SPEECH

How *tts-preflight-verify*(1) asks the server to speak. Left out, it only
watches the engine.

*protocol*
	*http*, the default, or *wyoming*. Wyoming needs no other key. HTTP needs *path*
	and a place for the text.

*method*, *path*
	*POST*, the default, or *GET*; and the path of the request.

*encoding*
	The format of a POST's body: *json* (the default), *form* (URL-encoded) or
	*multipart*.

*body*, *query*
	The fields of the body and of the query string. With *GET*, both go in the query
	string. A string at any depth may contain {{text}}, {{voice}}, {{instructions}},
	{{model}}, {{seed}} and {{max_frames}}. A string that is only {{seed}} or
	{{max_frames}} becomes a number. A field whose placeholder has no value is not
	sent. Values are escaped for the encoding.

*keys*
	Another way to place those values: the name of a top-level field of *body* for
	*text*, *voice*, *instructions*, *model*, *seed* and *max_frames*. The field's
	value in *body* is then its default.

*audio_url*
	The key of the JSON reply that has the URL of the WAV file. Only the URL's path is
	used, on the same server. Left out, the reply itself must be a WAV file.

*voice_file*
	Globs for a recording that is mounted into the service. Its path there is the
	default voice.

*openai*
	The *model* and *voice* that *install.sh* prints for Open WebUI. It also says that
	the server has OpenAI's API although *path* is another. Left out, they come from
	*body*.

*voices*
	The path that lists the server's voices. The first is sent if the server
	refuses a request without one.

*instructions*
	A description of a voice, which is sent if the server still refuses.

*health*
	The path to wait on. The default is _/health_.

*loading*
	For a server that answers 200 while it loads its model: the *values* that mean so,
	and the *key* of the JSON reply that has them. Without *key*, the whole reply is
	compared.

*stream*
	For every second run: what to change in the *body*, and the *format* (*s16le*
	or *f32le*) and *sample_rate* of the bare mono samples that then come.

*frames_per_second*
	Frames, or codes, in a second of audio.

*max_frames*, *max_frames_from*
	The server's usual frame cap; and the *path* of a JSON document whose *key*
	has the real one.

*repeatable*
	True if one text and seed give the same samples.

# SPEED

The work for one frame of audio. Left out, the engine gets no forecast.

*role*
	The model that does the work.

*stages*
	Which of its *tensors* are read, as globs with *#* for a block's number, and
	how many times a frame (*repeats*). The first stage that matches counts. Each
	_attn_norm.weight_ among them is one layer pass.

*layer_passes*
	For a model that is no GGUF file. All of it is then taken to be read once.

*experts_used*
	The active experts of a mixture, where the header does not say.

*dispatches*, *submits*, *codec_multiply_adds*
	Dependent dispatches in a layer pass, by default 19; submissions for a frame,
	by default 1; and the codec's work for it, which counts on the CPU.

*rates*
	*frames_per_second* for models whose *names* match these globs, in place of
	that under *speech*.

*typical*
	Assumed when no model is given: its *name*, *frames_per_second*, and the
	*bytes*, *weights* and *layer_passes* of a frame.

# FAULTS

*id*, *message*, *fix*, *source*, *seen_in*
	What goes wrong, what to do, who says so, and in which versions.

*status*
	*note* shows only in *explain*. *warn* is a finding. *fail* rules the
	backend out for that device, and must be *confirmed*.

*confirmed*
	True if the source confirms the fault.

*when*
	Conditions that must all be true: *backends*; *driver* and *arch*, which are
	globs; *integrated*; *setting*, which is a JSON *file* in a model's folder
	whose *key* *lacks* a number; *program*, whose file *has* one text and *lacks*
	another.

# EXAMPLE

```
{
  "schema_version": 1,
  "name": "mine",
  "summary": "my engine",
  "need": "2GiB",
  "port": 5000,
  "entrypoint": "/app/serve",
  "args": [["-m", "{{model}}"], ["--listen", "{{host}}:{{port}}"]],
  "models": [{ "role": "model", "format": "gguf" }],
  "backends": [
    { "name": "vulkan", "args": [["--device", "Vulkan0"]] },
    { "name": "cpu" }
  ]
}
```

A server that takes a form, and answers with the URL of the audio:

```
"speech": {
  "path": "/api/say",
  "encoding": "form",
  "body": { "input": "{{text}}", "speaker": "{{voice}}", "language": "en" },
  "audio_url": "file_url"
}
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-generate*(1), *tts-preflight-data*(5)
