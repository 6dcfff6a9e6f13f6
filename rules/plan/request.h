/*
 * The parsed command line. Each member is named after its option, whose row in src/ describes it.
 * An option that was not given is NULL, false or 0; a size that was not given is UNKNOWN. Lists are
 * arrays of strings, which last as long as the process.
 */
#pragma once

#include "lib/json.h"

#define REFERENCE_CPU "cpu" /* The value of --reference that stands for a second copy. */

struct request {
	json_t *operands;

	/* The service's account, and how the host is probed. */
	const char *user, *census, *xrt_prefix;
	bool rootful, wake, validate, force, measure;
	json_t *skip, *lock;
	double timeout, validate_timeout;

	/* The deployment. */
	const char *from, *engine, *backend, *device, *access, *unit, *runtime;
	json_t *model;
	int64_t need, reserve, bandwidth;
	bool no_container;

	/* The deployment's container. */
	const char *image, *base, *listen, *exec, *entrypoint, *workdir, *network, *self_path;
	int64_t port;
	const char *default_voice; /* This is --voice, except in verify and try. */
	json_t *arg, *volume, *env, *env_file, *after, *publish;

	/* For each string of profile_program_words(), whether the engine's binary contains it. */
	const json_t *program_options;
	/*
	 * The arguments of an existing service, which replace `exec` and the profile's arguments.
	 */
	const json_t *engine_words;

	/*
	 * The names of the environment variables in `env` that only the service's owner may read.
	 */
	json_t *private_env;
	/*
	 * The secrets in `exec`, by the name of the variable that replaces each in generated files.
	 */
	json_t *private_words;
	json_t *kept; /* See rules/migration/kept.h. */
	/* The variables that kept settings may refer to, as {value} by name. */
	json_t *references;

	/*
	 * The user's file that --from read, and those of its settings that could not be carried
	 * over.
	 */
	const char *source;
	json_t *not_carried;
	bool source_runs;
	json_t *source_findings; /* What the rules find in `source` as it is written. */
	const char *retirement;	 /* Advice on removing the service that `source` defines. */

	/* The output. */
	const char *format, *output;
	bool json, verbose, strict, redact;

	/* For check. */
	const char *passes, *python;
	bool gate, probe_image;
	bool remote; /* For audit too. */

	/* For generate. */
	const char *output_dir, *print;
	bool diff; /* For audit too. */

	/* For suggest. */
	const char *language;
	bool cloning;

	/* For status. */
	const char *log;
	int64_t tail;

	/* For audit. */
	const char *target, *command, *container; /* `container` is for verify too. */
	json_t *service, *rule, *ignore;
	bool fix;
	json_t *build_arg;

	/* For try. */
	bool pull;

	/* For verify and try. */
	json_t *pid, *text;
	const char *companion, *url, *voice, *speech_model, *keep_audio, *reference, *neighbor,
		*neighbor_model;
	const char *audio, *transcriber, *transcriber_model, *transcriber_language, *ca_file;
	const char *api_key_file, *reference_key_file, *neighbor_key_file, *transcriber_key_file;
	bool passive, detailed_status;
	int64_t runs, neighbor_runs;
	double window, wait, request_timeout, max_rtf, max_slowdown, max_wer;
};

/* A time or a ratio that the command line did not give is 0. */
static inline double given_or(double value, double otherwise)
{
	return value > 0 ? value : otherwise;
}
