#include "rules/log/error.h"

#include "lib/embedded.h"
#include "lib/pattern.h"
#include "lib/pool.h"

#define LINES_MAX 5000 /* Maximum number of lines to search, from the end of the log. */
#define LINE_LENGTH_MAX 2000
#define UNREAD_SIZE_MAX 1000
#define FRAME "  File \""
#define TRACEBACK "Traceback (most recent call last)"
#define CAUSED "The above exception was the direct cause"
#define HANDLED "During handling of the above exception"

struct line {
	const char *at, *text;
};

/* The log lines since the engine last showed that it works, newest first. */
struct run {
	LIST(struct line) lines;
};

const json_t *error_table(const char *name)
{
	return j_get(embedded_json("rules/data/errors.json"), name);
}

static bool contains_any(const char *s, const json_t *parts)
{
	J_FOREACH_STR(part, parts)
		if (contains(s, part))
			return true;
	return false;
}

static bool shows_recovery(const char *line)
{
	return contains_any(line, error_table("recovered")) ||
	       (contains(line, "POST ") && pattern_occurs(j_str(error_table("served"), ""), line));
}

/* Returns the service name that Compose puts before each log line ("name | "), or "" if none. */
static const char *service_of_line(const char *line)
{
	return either(contains(line, " | ") ? pattern_capture("^([a-z][a-z0-9_.-]*) +\\| ", line) :
					      NULL,
		      "");
}

static struct run last_run(const struct log *log)
{
	const char *end = log->text ? strchr(log->text, '\0') : NULL;
	json_auto_t *recovered = json_object();
	struct run run = { 0 };

	for (int n = 0; end && n < LINES_MAX; n++) {
		const char *newline = memrchr(log->text, '\n', (size_t)(end - log->text));
		const char *start = newline ? newline + 1 : log->text;
		const char *line = text("%.*s", (int)min64(end - start, LINE_LENGTH_MAX), start);
		const char *service = service_of_line(line);

		if (shows_recovery(line)) {
			if (!*service)
				break;
			j_set_bool(recovered, service, true);
		}
		if (*service ? !json_object_get(recovered, service) :
			       json_object_size(recovered) == 0)
			LIST_APPEND(run.lines, POOL_NEW(struct line, start, line));
		end = newline;
	}
	return run;
}

static const char *text_at(const struct run *run, size_t index)
{
	return index < run->lines.n ? run->lines.items[index]->text : "";
}

static bool has_shape(const json_t *shape, const char *statement)
{
	return contains_any(statement, j_get(shape, "has")) ||
	       pattern_occurs(j_str(shape, "pattern"), statement);
}

static struct log_error error_of(const struct line *line)
{
	struct log_error error = { line->at, line->text };

	J_FOREACH(shape, error_table("shapes"))
		if (has_shape(shape, line->text)) {
			error.shape = shape;
			error.subject = pattern_capture(
				either(j_str(shape, "subject"), j_str(shape, "pattern")),
				line->text);
			break;
		}
	return error;
}

/*
 * Returns the line that states a traceback's exception: the first unindented line after the
 * innermost frame. The prefix that the journal or Compose adds is assumed to be as wide on that
 * line as on the frame's line, and is skipped.
 */
static const struct line *exception_after(const struct run *run, size_t frame)
{
	size_t column = (size_t)(strstr(text_at(run, frame), FRAME) - text_at(run, frame));

	while (frame-- > 0) {
		const struct line *line = run->lines.items[frame];

		if (strlen(line->text) > column && !strchr(" >", line->text[column]))
			return POOL_NEW(struct line, line->at + column, line->text + column);
	}
	return NULL;
}

/*
 * Reads one Python traceback backward from its innermost frame at `*index`, and leaves `*index` at
 * the log line that precedes the traceback.
 */
static struct log_error read_traceback(const struct run *run, size_t *index)
{
	const struct line *exception = exception_after(run, *index);
	struct log_error error = exception ? error_of(exception) : (struct log_error){ 0 };

	error.frames = pool_json(json_array());
	while (*index < run->lines.n) {
		const char *line = text_at(run, (*index)++);

		if (contains(line, TRACEBACK))
			break;
		j_add_str(error.frames, pattern_capture(FRAME "(/[^\"]+)\"", line));
	}
	return error;
}

/*
 * Reads a chain of Python exceptions, and returns the one that best explains the failure. An
 * earlier exception with a known shape wins if Python calls it "the direct cause". If it was merely
 * being handled, it wins only when the later exception has no known shape.
 */
static struct log_error read_chain(const struct run *run, size_t *index)
{
	struct log_error best = read_traceback(run, index);

	for (;;) {
		const char *link = text_at(run, *index + 1);

		if (!contains(link, CAUSED) && !contains(link, HANDLED))
			return best;
		while (*index < run->lines.n && !contains(text_at(run, *index), FRAME))
			(*index)++;
		if (*index == run->lines.n)
			return best;

		struct log_error earlier = read_traceback(run, index);

		if (earlier.shape && (!best.shape || contains(link, CAUSED))) {
			json_array_extend(earlier.frames, best.frames);
			best = earlier;
		}
	}
}

static bool is_warning(const char *line)
{
	return contains(line, "WARN") || contains(line, "Warning: ") || contains(line, "DEBUG") ||
	       contains(line, "[W:") || contains(line, "Exception ignored ");
}

static bool is_generic_error(const char *line)
{
	return pattern_occurs(j_str(error_table("generic"), ""), line);
}

/*
 * Returns the index of the first traceback frame at or after index `first`, or the number of lines
 * if there is none. Lines are stored newest first, so that is the traceback's innermost frame.
 */
static size_t next_frame(const struct run *run, size_t first)
{
	while (first < run->lines.n && !contains(text_at(run, first), FRAME))
		first++;
	return first;
}

/*
 * Returns the latest error. A line that only says "error" is a last resort, because it usually
 * refers to a traceback or a more specific line before it.
 */
static struct log_error latest_error(const struct run *run, bool ended)
{
	struct log_error vague = { 0 };

	for (size_t i = 0; i < run->lines.n;) {
		size_t frame = next_frame(run, i);
		const struct line *exception =
			frame < run->lines.n ? exception_after(run, frame) : NULL;

		for (; i < frame && (!exception || run->lines.items[i]->at > exception->at); i++) {
			const struct line *line = run->lines.items[i];
			struct log_error error =
				is_warning(line->text) ? (struct log_error){ 0 } : error_of(line);

			if (error.shape)
				return error;
			if (error.at && !vague.at && is_generic_error(line->text))
				vague = error;
		}
		if (frame == run->lines.n)
			break;
		i = frame;

		struct log_error error = read_chain(run, &i);
		bool harmless =
			!exception || in_globs(j_str(error_table("harmless"), ""), exception->text);

		if (!harmless && (ended || !is_warning(text_at(run, i))))
			return error;
		i++; /* Skip the log line that introduced the traceback. */
	}
	return vague;
}

struct log_error log_find_error(const struct log *log, bool ended)
{
	const struct run run = last_run(log);
	struct log_error error = latest_error(&run, ended);

	J_FOREACH(shape, error.at ? error_table("shapes") : NULL)
		FOREACH_ITEM(line, run.lines)
			if (!error.shape && j_true(shape, "context") &&
			    has_shape(shape, line->text))
				error = (struct log_error){ line->at, line->text, shape,
							    .frames = error.frames };
	return error;
}

const char *log_fetch_error(const struct log *log)
{
	char *content = strlen(log->text) < UNREAD_SIZE_MAX ? text("%s", log->text) : NULL;

	FOREACH_LINE(line, content)
		if (contains_any(line, error_table("unread")))
			return line;
	return NULL;
}
