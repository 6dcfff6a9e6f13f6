#include "src/trial/servers.h"

#include <errno.h>

#include "lib/file.h"
#include "lib/net/http.h"
#include "lib/net/speech-request.h"
#include "lib/pool.h"
#include "probes/live/api-detection.h"
#include "rules/container/runtime.h"
#include "rules/plan/profile.h"

#define DEFAULT_RUNS 4
/*
 * Default number of syntheses with --reference cpu. Five faults against none is statistically
 * significant, and an engine that fails one request in three reaches that in 94% of such tests.
 */
#define COMPARISON_RUNS 24
#define DEFAULT_REQUEST_TIMEOUT 120
#define KEY_MAX (8 * KIB)
#define KEY_PUNCTUATION "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

const struct option_row speech_options[] = {
	OPTION_HEADING("The speech requests"),
	{ "text", OPTION_LIST(text), "TEXT", "a sentence to say, in place of the English ones" },
	{ "voice", OPTION_TEXT(voice), "NAME", "the voice to use" },
	{ "speech-model", OPTION_TEXT(speech_model), "ID",
	  "the model to request, if the server has several" },
	{ "runs", OPTION_COUNT(runs), "N", "how many syntheses to check (default: 4)" },
	{ "keep-audio", OPTION_TEXT(keep_audio), "DIR",
	  "save each synthesis as a WAV file in DIR" },
	{ "max-rtf", OPTION_REAL(max_rtf), "FACTOR", "the maximum real-time factor (default: 1)" },
	{ "measure", OPTION_FLAG(measure), NULL,
	  "measure the device first, to show the forecast too" },
	{ "detailed-status", OPTION_FLAG(detailed_status), NULL,
	  "exit 4 if only too slow, 5 if there is no speech" },
	OPTION_HEADING("Other servers"),
	{ "transcriber", OPTION_TEXT(transcriber), "URL",
	  "a speech-to-text server, to check the words" },
	{ "transcriber-model", OPTION_TEXT(transcriber_model), "ID",
	  "the transcriber's model, if it needs one" },
	{ "transcriber-language", OPTION_TEXT(transcriber_language), "CODE",
	  "the language of --text, such as de" },
	{ "max-wer", OPTION_REAL(max_wer), "RATIO", "the maximum word error rate (default: 0.3)" },
	{ "reference", OPTION_TEXT(reference), "URL",
	  "the same model on another backend; for try, also cpu" },
	{ "neighbor", OPTION_TEXT(neighbor), "URL",
	  "an LLM server to time, with and without speech" },
	{ "neighbor-model", OPTION_TEXT(neighbor_model), "ID",
	  "the LLM's model, if the server has several" },
	{ "neighbor-runs", OPTION_COUNT(neighbor_runs), "N",
	  "LLM requests for each timing (default: 1)" },
	{ "max-slowdown", OPTION_REAL(max_slowdown), "RATIO",
	  "the maximum slowdown of the LLM (default: 2)" },
	OPTION_HEADING("Connections"),
	{ "request-timeout", OPTION_REAL(request_timeout), "SECONDS",
	  "deadline for each request (default: 120)" },
	{ "api-key-file", OPTION_TEXT(api_key_file), "FILE",
	  "the engine's API key; or TTS_PREFLIGHT_API_KEY" },
	{ "reference-key-file", OPTION_TEXT(reference_key_file), "FILE",
	  "the reference's API key" },
	{ "neighbor-key-file", OPTION_TEXT(neighbor_key_file), "FILE", "the neighbor's API key" },
	{ "transcriber-key-file", OPTION_TEXT(transcriber_key_file), "FILE",
	  "the transcriber's API key" },
	{ "ca-file", OPTION_TEXT(ca_file), "FILE", "the certificate authority to trust for https" },
	{},
};

/* The options for one server. Each has its own API key, so that no key goes to the wrong server. */
struct server_options {
	const char *option, *url, *key_file, *key_variable;
	const char *own_key; /* The API key from the server's unit, used if the user gives none. */
};

static const char *key_from(const struct server_options *options)
{
	const char *path = options->key_file;
	const char *content =
		path ? pool(load_text(path, KEY_MAX)) : either(getenv(options->key_variable), "");
	const char *key = strip(text("%s", either(startswith(content, "\xef\xbb\xbf"), content)));

	if (!*key && !path)
		return made_of(options->own_key, KEY_PUNCTUATION) ? options->own_key : NULL;
	if (!made_of(key, KEY_PUNCTUATION))
		die("%s: expected only the API key, as one word of ASCII",
		    either(path, options->key_variable));
	return key;
}

static struct server server_from(const struct request *request,
				 const struct server_options *options, const char *route)
{
	const char *url = options->url;

	if (url && url_fault(url))
		die("--%s: %s", options->option, url_fault(url));
	if (!url || request->passive)
		return (struct server){ 0 };
	if (url_is_wyoming(url) && options->key_file)
		die("%s is a Wyoming server, and that protocol does not support API keys", url);
	return (struct server){
		.url = url_root(url, route),
		.key = url_is_wyoming(url) ? NULL : key_from(options),
		.ca_file = request->ca_file,
		.timeout = given_or(request->request_timeout, DEFAULT_REQUEST_TIMEOUT),
	};
}

static bool describes_no_engine(const json_t *profile)
{
	return j_is(profile, "name", "generic") &&
	       json_equal(j_get(profile, "speech"), j_get(profile_built_in("generic"), "speech"));
}

/*
 * Returns the profile's speech route if it uses the URL's protocol, or else that protocol's
 * default.
 */
static json_t *route_for(const json_t *profile, const char *url)
{
	json_t *own = j_get(profile, "speech");
	const char *protocol = speech_protocol_of_url(url);

	if (!url ||
	    (streq(protocol, speech_protocol_of_route(own)) && !describes_no_engine(profile)))
		return own;
	return url_is_wyoming(url) ? api_wyoming_route() : api_openai_route();
}

static const char *keep_audio(const char *prefix, const char *name, const char *data, size_t size)
{
	const char *path = text("%s%s.wav", prefix, name);
	FILE *f = fopen(path, "wxe");
	bool written = f && fwrite(data, 1, size, f) == size;

	if (f && fclose(f) == 0 && written)
		return path;
	/* Carry on, because the measurements are still valid without the file. */
	notice("cannot write %s: %s", path, strerror(errno));
	if (f)
		unlink(path);
	return NULL;
}

static void prepare_keeping(struct servers *servers, const char *directory)
{
	json_auto_t *earlier = list_directory(directory, "speech-*.wav,reference-*.wav");

	if ((mkdir(directory, 0777) < 0 && errno != EEXIST) ||
	    access(text("%s/", directory), W_OK) < 0)
		die("--keep-audio: %s: %s", directory, strerror(errno));
	if (json_array_size(earlier) > 0)
		die("--keep-audio: %s already exists from an earlier run; name another directory",
		    j_at(earlier, 0));
	servers->engine.keep = servers->reference.keep = keep_audio;
	servers->engine.keep_prefix = text("%s/speech-", directory);
	servers->reference.keep_prefix = text("%s/reference-", directory);
}

static void check_dependent_options(const struct request *request, bool has_url)
{
	const struct {
		const char *name;
		bool given;
	} dependent[] = {
		{ "reference", request->reference },
		{ "neighbor", request->neighbor },
		{ "transcriber", request->transcriber },
		{ "text", request->text },
		{ "voice", request->voice },
		{ "keep-audio", request->keep_audio },
		{ "speech-model", request->speech_model },
	};

	FOREACH_ROW(option, dependent)
		if (option->given && !has_url)
			die("--%s needs the engine to speak, so it needs --url and no --passive",
			    option->name);
}

static void check_route(const struct request *request, const json_t *route, const char *engine)
{
	bool http = streq(speech_protocol_of_route(route), "http");

	if (!route)
		die("--url: the profile of %s has no \"speech\" route; try --engine generic",
		    engine);
	if (request->voice && http && !speech_request_takes(route, "voice"))
		die("--voice: a request to %s has no field for a voice", engine);
	if (request->speech_model && !(http && speech_request_takes(route, "model")))
		die("--speech-model: a request to %s has no field for a model",
		    http ? engine : "a Wyoming server");
}

static void check_values(const struct request *request)
{
	_cleanup_close_ int ca = request->ca_file ? open_regular(request->ca_file) : -1;

	if (request->ca_file && ca < 0)
		die("--ca-file: %s: %s", request->ca_file, read_error(errno, TEXT_FILE_MAX));
	if (request->neighbor && http_url_fault(request->neighbor))
		die("--neighbor: %s", http_url_fault(request->neighbor));
	if (request->reference_key_file && streq(request->reference, REFERENCE_CPU))
		die("--reference-key-file is for a URL; the copy on the CPU gets the engine's own key");
	if (request->max_wer >= 1)
		die("--max-wer: expected a fraction below 1, such as 0.2 for 20%%");
	J_FOREACH_STR(said, request->text)
		if (!*strip(text("%s", said)))
			die("--text: the text is empty");
}

static struct speech speech_from(const struct request *request, const json_t *profile,
				 const struct server_options *options)
{
	const json_t *route = route_for(profile, options->url);
	int64_t default_runs =
		max64(streq(request->reference, REFERENCE_CPU) ? COMPARISON_RUNS : DEFAULT_RUNS,
		      (int64_t)json_array_size(request->text));
	double default_wait = given_or(request->request_timeout, DEFAULT_WAIT);
	struct speech speech = {
		.server = server_from(request, options, j_str(route, "path")),
		.route = route,
		.texts = request->text,
		.voice = request->voice,
		.model = request->speech_model,
		.runs = request->runs ?: default_runs,
		.wait = given_or(request->wait, default_wait),
		.may_be_starting = request->wait > 0,
		.detects_api = describes_no_engine(profile),
	};

	if (speech.server.url)
		check_route(request, route, j_str(profile, "name"));
	return speech;
}

static struct transcriber transcriber_from(const struct request *request)
{
	const struct server_options options = { "transcriber", request->transcriber,
						request->transcriber_key_file,
						"TTS_PREFLIGHT_TRANSCRIBER_API_KEY" };
	/* The built-in sentences are English. The language of a --text is unknown. */
	const char *language = either(request->transcriber_language, request->text ? NULL : "en");

	return (struct transcriber){ server_from(request, &options, NULL),
				     request->transcriber_model, language };
}

static const char *engine_url(const struct request *request, const json_t *route,
			      const char *published)
{
	if (request->url || !route || !published)
		return request->url;
	return url_with_scheme(published, speech_scheme(route));
}

struct servers servers_from(const struct request *request, json_t *profile, const char *published,
			    const char *unit_key)
{
	const struct server_options engine = {
		"url", engine_url(request, j_get(profile, "speech"), published),
		request->api_key_file, "TTS_PREFLIGHT_API_KEY", request->url ? NULL : unit_key
	};
	const struct server_options reference = {
		"reference", streq(request->reference, REFERENCE_CPU) ? NULL : request->reference,
		request->reference_key_file, "TTS_PREFLIGHT_REFERENCE_API_KEY"
	};
	const struct server_options neighbor = { "neighbor", request->neighbor,
						 request->neighbor_key_file,
						 "TTS_PREFLIGHT_NEIGHBOR_API_KEY" };
	struct servers servers;

	check_values(request);
	check_dependent_options(request, request->audio || (engine.url && !request->passive));
	/*
	 * Keep the profile's route alive after it is replaced below, as the reference may use it.
	 */
	pool_json(json_incref(j_get(profile, "speech")));
	servers.engine = speech_from(request, profile, &engine);
	servers.reference = speech_from(request, profile, &reference);
	if (streq(servers.reference.server.url, servers.engine.server.url))
		die("--reference is the engine's own URL; name a second server, with the same model on another backend");
	servers.neighbor =
		(struct neighbor){ server_from(request, &neighbor, "/v1/chat/completions"),
				   request->neighbor_model, max64(request->neighbor_runs, 1) };
	servers.transcriber = transcriber_from(request);
	j_set(profile, "speech", (json_t *)servers.engine.route);

	/* If the engine's processes are running but not listening yet, it is loading its model. */
	servers.engine.may_be_starting |= request->unit || request->pid || request->container;
	if (request->transcriber) {
		servers.engine.recordings = pool_json(json_array());
		servers.reference.recordings = pool_json(json_array());
	}
	if (request->keep_audio)
		prepare_keeping(&servers, request->keep_audio);
	return servers;
}

void servers_use_mounted_voice(struct servers *servers, const struct container *container)
{
	struct speech *engine = &servers->engine;
	const char *globs = j_str(engine->route, "voice_file");

	if (!container || !globs)
		return;
	/* The copy of a planned service without a container runs without the bind mounts. */
	bool mounted = container->runtime->containers || container->source.document;

	FOREACH_ITEM(mount, container->mounts)
		if (!engine->voice && in_globs(globs, mount->target))
			engine->voice = mounted ? mount->target : mount->host_path;
}

const char *servers_load(const struct servers *servers)
{
	const char *problem = speech_load(&servers->engine);

	if (!problem && servers->reference.server.url)
		problem = speech_load(&servers->reference);
	if (!problem && servers->neighbor.server.url)
		problem = http_load();
	return problem;
}

const char *neighbor_choose_model(struct neighbor *neighbor)
{
	const char *problem;
	json_auto_t *ids = server_models(&neighbor->server, &problem);
	size_t n = json_array_size(ids);
	const char *listed = server_quote(&neighbor->server, j_join(ids, ", "));

	if (!neighbor->model && n > 1)
		die("the neighbor lists several models, and a guess could make it swap them; give --neighbor-model, one of %s",
		    listed);
	if (neighbor->model && n > 0 && !j_has(ids, neighbor->model))
		die("--neighbor-model: the neighbor has no \"%s\", only %s", neighbor->model,
		    listed);
	if (neighbor->model)
		return NULL;
	neighbor->model = n == 1 ? text("%s", j_at(ids, 0)) : NULL;
	return problem ? text("%s, when asked for its models", problem) : NULL;
}
