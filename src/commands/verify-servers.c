#include "src/commands/verify-servers.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/file.h"
#include "src/options.h"

#define DEFAULT_RUNS 4
#define DEFAULT_REQUEST_TIMEOUT 120
#define DEFAULT_WAIT 60
#define KEY_MAX (8 * KIB)

/* Each has a key of its own, so that none is sent to a server that it was not meant for. */
static const struct server_options {
	const char *url, *key_file, *key_variable;
} engine_options = { "url", "api-key-file", "TTS_PREFLIGHT_API_KEY" },
  reference_options = { "reference", "reference-key-file", "TTS_PREFLIGHT_REFERENCE_API_KEY" },
  neighbor_options = { "neighbor", "neighbor-key-file", "TTS_PREFLIGHT_NEIGHBOR_API_KEY" };

static const char *key_from(const json_t *request, const struct server_options *options)
{
	const char *path = j_str(request, options->key_file);
	const char *content =
		path ? pool(load_text(path, KEY_MAX)) : either(getenv(options->key_variable), "");
	const char *key = strip(text("%s", either(startswith(content, "\xef\xbb\xbf"), content)));

	if (!*key && !path)
		return NULL;
	if (!made_of(key, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"))
		die("%s: expected the key alone, one word of ASCII",
		    either(path, options->key_variable));
	return key;
}

static struct http_server server_from(const json_t *request, const struct server_options *options,
				      const char *fallback, const char *route)
{
	const char *url = either(j_str(request, options->url), fallback);

	if (url && http_url_fault(url))
		die("--%s: %s", options->url, http_url_fault(url));
	if (!url || j_true(request, "passive"))
		return (struct http_server){ 0 };
	return (struct http_server){ http_root(url, route), key_from(request, options),
				     option_real(request, "request-timeout",
						 DEFAULT_REQUEST_TIMEOUT) };
}

static const char *keep_audio(const char *prefix, const char *name, const char *data, size_t size)
{
	const char *path = text("%s%s.wav", prefix, name);
	FILE *f = fopen(path, "wxe");
	bool written = f && fwrite(data, 1, size, f) == size;

	if (f && fclose(f) == 0 && written)
		return path;
	/* The measurements are worth more than one file. */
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
		die("--keep-audio: %s is there from an earlier run; name another folder",
		    j_at(earlier, 0));
	servers->engine.keep = servers->reference.keep = keep_audio;
	servers->engine.keep_prefix = text("%s/speech-", directory);
	servers->reference.keep_prefix = text("%s/reference-", directory);
}

static void check_speech_options(const json_t *request, const json_t *profile, bool has_url)
{
	static const char *const dependent[] = { "reference", "neighbor",   "text",
						 "voice",     "keep-audio", "speech-model" };
	const char *engine = j_str(profile, "name");

	FOREACH_ROW(option, dependent)
		if (j_get(request, *option) && !has_url)
			die("--%s needs the engine to speak, so it needs --url and no --passive",
			    *option);
	if (has_url && !j_get(profile, "speech"))
		die("--url: the profile of %s has no \"speech\" route; try --engine generic",
		    engine);
	if (j_get(request, "voice") && !j_get(profile, "speech.keys.voice"))
		die("--voice: a request to %s has no place for a voice", engine);
	if (j_get(request, "speech-model") && !j_get(profile, "speech.keys.model"))
		die("--speech-model: a request to %s has no place for a model", engine);
	J_FOREACH_STR(said, j_get(request, "text"))
		if (!*strip(text("%s", said)))
			die("--text: there is nothing to say in it");
}

struct servers servers_from(const json_t *request, const json_t *profile, const char *published)
{
	const json_t *route = j_get(profile, "speech");
	struct speech speech = {
		.server = server_from(request, &engine_options, route ? published : NULL,
				      j_str(route, "path")),
		.route = route,
		.texts = j_get(request, "text"),
		.voice = j_str(request, "voice"),
		.model = j_str(request, "speech-model"),
		.runs = j_get(request, "runs") ?
				j_int(request, "runs") :
				max64(DEFAULT_RUNS, (int64_t)j_count(request, "text")),
		.wait = option_real(request, "wait",
				    option_real(request, "request-timeout", DEFAULT_WAIT)),
		.patient = j_get(request, "wait"),
	};
	struct servers servers = {
		.engine = speech,
		.reference = speech,
		.neighbor = { server_from(request, &neighbor_options, NULL, "/v1/chat/completions"),
			      j_str(request, "neighbor-model"),
			      max64(j_int(request, "neighbor-runs"), 1) },
	};

	servers.reference.server =
		server_from(request, &reference_options, NULL, j_str(route, "path"));
	/* A running engine that does not listen yet is loading its model. */
	servers.engine.patient |= j_get(request, "service") || j_get(request, "pid");
	check_speech_options(request, profile, speech.server.url);
	if (j_get(request, "keep-audio"))
		prepare_keeping(&servers, j_str(request, "keep-audio"));
	return servers;
}

const char *neighbor_choose_model(struct neighbor *neighbor)
{
	const char *problem;
	json_auto_t *ids = server_models(&neighbor->server, &problem);
	size_t n = json_array_size(ids);
	const char *listed = http_quote(&neighbor->server, j_join(ids, ", "));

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
