#include "src/commands/verify-servers.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/file.h"
#include "src/options.h"

#define DEFAULT_RUNS 4
#define DEFAULT_REQUEST_TIMEOUT 120
#define DEFAULT_WAIT 60
#define KEY_MAX (8 * KIB)

/* Each server has a key of its own, so that none is sent where it was not meant to go. */
struct server_options {
	const char *option, *url, *key_file, *key_variable;
};

static const char *key_from(const struct server_options *options)
{
	const char *path = options->key_file;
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

static struct http_server server_from(const struct request *request,
				      const struct server_options *options, const char *route)
{
	const char *url = options->url;

	if (url && http_url_fault(url))
		die("--%s: %s", options->option, http_url_fault(url));
	if (!url || request->passive)
		return (struct http_server){ 0 };
	return (struct http_server){ http_root(url, route), key_from(options),
				     request->request_timeout ?: DEFAULT_REQUEST_TIMEOUT };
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

static void check_speech_options(const struct request *request, const json_t *profile, bool has_url)
{
	const struct {
		const char *name;
		bool given;
	} dependent[] = {
		{ "reference", request->reference },
		{ "neighbor", request->neighbor },
		{ "text", request->text },
		{ "voice", request->voice },
		{ "keep-audio", request->keep_audio },
		{ "speech-model", request->speech_model },
	};
	const char *engine = j_str(profile, "name");

	FOREACH_ROW(option, dependent)
		if (option->given && !has_url)
			die("--%s needs the engine to speak, so it needs --url and no --passive",
			    option->name);
	if (has_url && !j_get(profile, "speech"))
		die("--url: the profile of %s has no \"speech\" route; try --engine generic",
		    engine);
	if (request->voice && !j_get(profile, "speech.keys.voice"))
		die("--voice: a request to %s has no place for a voice", engine);
	if (request->speech_model && !j_get(profile, "speech.keys.model"))
		die("--speech-model: a request to %s has no place for a model", engine);
	J_FOREACH_STR(said, request->text)
		if (!*strip(text("%s", said)))
			die("--text: there is nothing to say in it");
}

struct servers servers_from(const struct request *request, const json_t *profile,
			    const char *published)
{
	const json_t *route = j_get(profile, "speech");
	const struct server_options engine = { "url",
					       either(request->url, route ? published : NULL),
					       request->api_key_file, "TTS_PREFLIGHT_API_KEY" };
	const struct server_options reference = { "reference", request->reference,
						  request->reference_key_file,
						  "TTS_PREFLIGHT_REFERENCE_API_KEY" };
	const struct server_options neighbor = { "neighbor", request->neighbor,
						 request->neighbor_key_file,
						 "TTS_PREFLIGHT_NEIGHBOR_API_KEY" };
	struct speech speech = {
		.server = server_from(request, &engine, j_str(route, "path")),
		.route = route,
		.texts = request->text,
		.voice = request->voice,
		.model = request->speech_model,
		.runs = request->runs ?:
					max64(DEFAULT_RUNS, (int64_t)json_array_size(request->text)),
		.wait = request->wait			 ?:
				request->request_timeout ?:
							   DEFAULT_WAIT,
		.patient = request->wait > 0,
	};
	struct servers servers = {
		.engine = speech,
		.reference = speech,
		.neighbor = { server_from(request, &neighbor, "/v1/chat/completions"),
			      request->neighbor_model, max64(request->neighbor_runs, 1) },
	};

	servers.reference.server = server_from(request, &reference, j_str(route, "path"));
	/* A running engine that does not listen yet is loading its model. */
	servers.engine.patient |= request->unit || request->pid;
	check_speech_options(request, profile, speech.server.url);
	if (request->keep_audio)
		prepare_keeping(&servers, request->keep_audio);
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
