#include "rules/image/options.h"

#include <strings.h>

#include "lib/formats/command-line.h"

#define SEPARATORS " ;"
#define QUOTES "\"'"
/* Programs that may pass an environment variable such as CMAKE_ARGS to a build that they start. */
#define BUILD_TOOLS "pip,pip3*,pipx,pipenv,uv,poetry,pdm,python*,cargo,npm,go"
/*
 * After one of these commands, the same build directory name may refer to another directory, or the
 * build's output may have been saved elsewhere.
 */
#define MOVERS "cd pushd popd cp mv install tar rsync"

struct reader {
	const json_t *switches;
	json_t *options;
	json_t *stage, *step;
	json_t *cache;	   /* CMake's cache: options by build directory and name. */
	json_t *variables; /* Options in each environment variable, by its name. */
	bool configured;   /* True once CMake has run; a later make reads no new options. */
};

/* Describes how the text being parsed is passed to the build. */
struct context {
	json_t *found; /* Options found in one command or environment variable. */
	const json_t *word;
	bool needs_d;	     /* True if an option takes effect only after -D. */
	bool after_d;	     /* True if the previous word was a lone -D. */
	bool one_argument;   /* True if the build gets the whole text as one argument. */
	const char *ignored; /* Reason why CMake ignores the whole text, or NULL. */
};

static bool is_cmake(const json_t *step)
{
	return streq(step_program(step), "cmake") && !step_word(step, "-E");
}

bool step_configures(const json_t *step)
{
	return is_cmake(step) && !step_word(step, "--build,--install,--version");
}

/* CMake treats every value as true, except for the ones listed here. */
static bool is_true(const char *value)
{
	static const char *const falsehoods[] = { "", "0", "OFF", "NO", "N", "FALSE", "IGNORE" };

	FOREACH_ROW(falsehood, falsehoods)
		if (strcasecmp(value, *falsehood) == 0)
			return false;
	return !endswith(value, "NOTFOUND");
}

/*
 * Returns the option value at the start of `s`. A list of architectures contains separators, so it
 * extends to the next option.
 */
static const char *value_at(const char *s, bool list)
{
	size_t n = 0;

	if (!list) {
		s += strspn(s, QUOTES);
		return text("%.*s", (int)strcspn(s, SEPARATORS QUOTES), s);
	}
	while (s[n] && !(strchr(SEPARATORS, s[n]) && s[n + 1] == '-'))
		n++;
	return text("%.*s", (int)n, s);
}

/*
 * True if an earlier option for the same backend in the same command takes precedence over the
 * option `name`.
 */
static bool yields_to(const json_t *earlier, const char *name, const char *ignored)
{
	if (!earlier || j_get(earlier, "ignored"))
		return false;
	return ignored ||
	       (startswith(name, GGML_PREFIX) && !startswith(j_str(earlier, "name"), GGML_PREFIX));
}

/* Reads the NAME=VALUE or NAME:BOOL=VALUE at the start of `s`, if NAME is a known option. */
static void read_option(const struct reader *r, const struct context *c, const char *s,
			const char *ignored)
{
	size_t n = strcspn(s, ":=" SEPARATORS);
	const char *equals = s + strcspn(s, "=" SEPARATORS);
	const json_t *targets = json_object_getn(image_facts("target_options"), s, n);
	const char *backend = j_str(targets ?: json_object_getn(r->switches, s, n), "");

	if (!backend || *equals != '=')
		return;

	const char *name = text("%.*s", (int)n, s), *value = value_at(equals + 1, targets);
	const char *key = targets ? name : backend;
	bool open = strpbrk(value, "$`"), meant = !targets && !open && is_true(value);

	if (yields_to(json_object_get(c->found, key), name, ignored) || (ignored && !meant))
		return;

	json_t *option = j_object(c->found, key);
	j_set_str(option, "backend", backend);
	j_set_str(option, "name", name);
	j_set_str(option, "value", value);
	j_set_str(option, "ignored", ignored);
	j_set_bool(option, "targets", targets);
	j_set_bool(option, "open", open);
	j_set_bool(option, "meant", meant);
	j_set_bool(option, "on", meant && !ignored);
	j_set_int(option, "line", j_int(c->word, "line"));
	j_set(option, "stage", r->stage);
	j_set(option, "step", r->step);
}

static void read_text(const struct reader *r, struct context *c, const char *s)
{
	const char *ignored = c->ignored;

	for (; *(s += strspn(s, SEPARATORS)); s += strcspn(s, SEPARATORS)) {
		const char *defined = startswith(s, "-D");

		if (defined || c->after_d || !c->needs_d)
			read_option(r, c, either(defined, s), ignored);
		else
			read_option(r, c, s, either(ignored, "it has no -D before it"));
		c->after_d = defined && strchr(SEPARATORS, *defined);
		if (c->one_argument && !c->after_d)
			ignored = either(ignored, "it is inside the quotes of another option");
	}
}

/*
 * pip builds get their options as CMAKE_ARGS="-DA=ON -DB=OFF". Returns the option list in such a
 * word, or NULL.
 */
static const char *list_in(const char *word)
{
	const char *equals = strstr(word, "=-D");

	if (startswith(word, "-D"))
		return NULL;
	if (equals)
		return equals + 1;
	return in_globs("CMAKE_ARGS=*,*_CMAKE_ARGS=*", word) ? strchr(word, '=') + 1 : NULL;
}

static void read_word(const struct reader *r, struct context *c, const json_t *word)
{
	const char *s = j_str(word, "value"), *list = list_in(s);

	c->word = word;
	c->needs_d = list || is_cmake(r->step);
	c->one_argument = !list && is_cmake(r->step);
	read_text(r, c, either(list, s));
}

static const char *build_directory(const json_t *step)
{
	static const struct command_syntax cmake = { .valued = "-A -B -C -D -G -P -S -T -U -W" };
	const struct argument *given =
		command_line_last(command_line_parse(j_get(step, "words"), 1, &cmake), "-B");
	const char *directory = given ? given->value : ".";
	json_auto_t *parts = j_split(either(startswith(directory, "./"), directory), "/");
	return j_join(parts, "/");
}

/* Models CMake's cache, which keeps only the last value of an option for each build directory. */
static void cache_option(const struct reader *r, json_t *option)
{
	const char *key = text("%s/%s", build_directory(r->step), j_str(option, "name"));
	json_t *earlier = json_object_get(r->cache, key);

	if (j_get(option, "ignored") || j_true(r->step, "conditional"))
		return;
	if (earlier) {
		j_set_bool(earlier, "dropped", true);
		/*
		 * Only an override in the same stage looks like a mistake. A later stage may be
		 * meant for another backend.
		 */
		if (j_true(earlier, "meant") && j_get(earlier, "stage") == r->stage)
			j_set_bool(option, "meant", true);
	}
	json_object_set(r->cache, key, option);
}

static void read_command(struct reader *r)
{
	json_auto_t *found = json_object();
	struct context c = { .found = found };
	bool cmake = is_cmake(r->step), configures = step_configures(r->step);
	const char *key;
	json_t *option;

	c.ignored = cmake ? "it is in the environment, and not among the arguments" : NULL;
	J_FOREACH(word, j_get(r->step, "assignments"))
		read_word(r, &c, word);
	c.ignored = cmake && !configures ? "it comes after the build is configured" : NULL;
	J_FOREACH(word, j_get(r->step, "words"))
		read_word(r, &c, word);
	json_object_foreach(found, key, option) {
		json_array_append(r->options, option);
		if (configures)
			cache_option(r, option);
	}
	r->configured |= configures;
}

static void read_variable(const struct reader *r, const json_t *word)
{
	const char *s = j_str(word, "value"), *name = text("%.*s", (int)strcspn(s, "="), s), *key;
	bool argument = j_is(r->step, "instruction", "ARG");
	json_auto_t *found = json_object();
	json_t *option;

	if (argument && !endswith(name, "CMAKE_ARGS"))
		return;
	if (!j_true(r->step, "conditional"))
		json_object_del(r->variables, name);
	if (list_in(s))
		read_word(r, &(struct context){ .found = found }, word);
	json_object_foreach(found, key, option) {
		j_set_str(option, "variable", name);
		json_array_append(j_array(r->variables, name), option);
		json_array_append(r->options, option);
	}
}

static bool may_read_variables(const struct reader *r)
{
	const char *program = step_program(r->step);

	return step_is_opaque(r->step) || in_globs(BUILD_TOOLS, program) ||
	       (streq(program, "make") && !r->configured);
}

static void note_build(const struct reader *r, json_t *option)
{
	json_t *builds = j_array(option, "builds");
	json_t *last = json_array_get(builds, json_array_size(builds) - 1);

	if (j_get(last, "stage") != r->stage)
		last = j_add_object(builds);
	j_set(last, "stage", r->stage);
	j_set(last, "step", r->step);
}

static void pass_variables(const struct reader *r)
{
	const char *name;
	json_t *options;

	/*
	 * Not every builder passes an ARG on to a later stage, so an ARG counts only in its own
	 * stage.
	 */
	json_object_foreach(r->variables, name, options)
		J_FOREACH(option, options)
			if (!j_is(option, "step.instruction", "ARG") ||
			    j_get(option, "stage") == r->stage)
				note_build(r, option);
}

static bool may_move_build(const json_t *step)
{
	if (!j_is(step, "instruction", "RUN"))
		return j_is(step, "instruction", "WORKDIR");
	return step_is_opaque(step) || in_words(MOVERS, step_program(step)) ||
	       (in_words("cmake make ninja", step_program(step)) &&
		step_word(step, "install,--install,--target,-t"));
}

static void read_step(struct reader *r)
{
	const char *program = step_program(r->step);

	if (may_move_build(r->step))
		json_object_clear(r->cache);
	if (!in_words("RUN ENV ARG", j_str(r->step, "instruction")) ||
	    in_words("echo printf grep", program))
		return;
	if (!program) {
		J_FOREACH(word, j_get(r->step, "assignments"))
			read_variable(r, word);
		return;
	}
	read_command(r);
	if (may_read_variables(r))
		pass_variables(r);
}

/* Returns the number of stages that are based on, or copy from, the stage at `index`. */
static size_t count_uses(const json_t *stages, int64_t index)
{
	size_t n = 0;

	J_FOREACH(stage, stages) {
		n += j_int(stage, "parent") == index;
		n += j_find_int(j_get(stage, "sources"), "", index) != NULL;
	}
	return n;
}

/*
 * Marks an option as "unread" if no build reads its environment variable. Returns true if the
 * option should be kept.
 */
static bool finish_option(json_t *option)
{
	if (!j_get(option, "variable") || j_get(option, "builds"))
		return !j_true(option, "dropped");
	j_set_bool(option, "unread", true);
	j_set_bool(option, "on", false);
	return j_true(option, "meant") && !j_is(option, "step.instruction", "ARG");
}

json_t *options_read(const json_t *file, const json_t *stages, const json_t *switches)
{
	json_auto_t *all = json_array(), *states = json_array();
	json_t *options = json_array();

	J_FOREACH(stage, stages) {
		int64_t parent = j_int(stage, "parent");
		const json_t *parent_stage = json_array_get(j_get(file, "stages"), (size_t)parent);
		const json_t *inherited = j_find_int(states, "line", j_int(parent_stage, "line"));
		json_t *state = j_add_object(states);
		struct reader r = { switches, all, stage, .cache = j_object(state, "cache"),
				    .variables = j_object(state, "variables") };

		j_set_int(state, "line", j_int(stage, "line"));
		json_object_update(r.variables, j_get(inherited, "variables"));
		/*
		 * Inherit the cache only if no other stage uses the parent. Otherwise the parent's
		 * build may still reach the image through that other stage.
		 */
		if (count_uses(stages, parent) == 1)
			json_object_update(r.cache, j_get(inherited, "cache"));
		J_FOREACH(step, j_get(stage, "steps")) {
			r.step = step;
			read_step(&r);
		}
	}
	J_FOREACH(option, all)
		if (finish_option(option))
			json_array_append(options, option);
	return options;
}

/*
 * An option on a command line outranks one in an environment variable. Either branch of an "if" may
 * be taken, so "on" outranks "off".
 */
static int rank_of(const json_t *option)
{
	if (j_true(option, "unread"))
		return 1;
	return 2 + 4 * !j_get(option, "variable") + 2 * j_true(option, "on") +
	       j_true(option, "open");
}

const json_t *options_switch(const json_t *options, const char *backend)
{
	const json_t *best = NULL;

	J_FOREACH(option, options)
		if (j_is(option, "backend", backend) && !j_true(option, "targets") &&
		    (!best || rank_of(option) > rank_of(best)))
			best = option;
	return best;
}
