#include "lib/net/exchange.h"

#include "lib/child.h"
#include "lib/number.h"

#define QUOTE_MAX 200
#define PROGRESS_FIRST_SECONDS 1
#define PROGRESS_EVERY_SECONDS 10

static double next_progress;

void exchange_begin(struct exchange *e, const struct transport *transport, void *connection)
{
	e->transport = transport;
	e->connection = connection;
	e->data = must(calloc(1, 1));
	e->started = now_seconds();
	if (next_progress == 0)
		next_progress = e->started + PROGRESS_FIRST_SECONDS;
}

void exchange_append(struct exchange *e, const char *bytes, size_t size)
{
	size_t needed = e->size + size;

	if (needed > e->capacity) {
		e->capacity = (size_t)max64(min64(2 * (int64_t)needed, e->limit), (int64_t)needed);
		e->data = must(realloc(e->data, e->capacity + 1));
	}
	memcpy(e->data + e->size, bytes, size);
	e->size = needed;
	e->data[e->size] = '\0';
	if (e->on_data)
		e->on_data(e);
}

static const char *describe_failure(const struct exchange *e)
{
	switch (e->failure) {
	case FAILURE_REFUSED:
		return "refused the connection, or cannot be reached";
	case FAILURE_TIMEOUT:
		return text("%s in %g s",
			    e->received ? "did not finish its answer" : "gave no answer",
			    e->server->timeout);
	case FAILURE_TOO_LARGE:
		return text("sent more than the limit of %s", format_size(e->limit));
	case FAILURE_CLOSED:
		return "closed the connection before its answer was complete";
	default:
		return NULL;
	}
}

void exchange_end(struct exchange *e, enum failure failure, const char *problem)
{
	e->ended = now_seconds();
	e->failure = failure;
	e->problem = problem ? problem : describe_failure(e);
}

void exchange_advance(struct exchange *e, double seconds)
{
	if (e->ended == 0)
		e->transport->advance(e, seconds);
}

void exchange_wait(struct exchange *e)
{
	while (e->ended == 0) {
		signal_checkpoint();
		if (now_seconds() > next_progress) {
			notice("waiting for %s from %s", e->label, e->server->url);
			next_progress = now_seconds() + PROGRESS_EVERY_SECONDS;
		}
		exchange_advance(e, PROGRESS_FIRST_SECONDS);
	}
}

void exchange_done(struct exchange *e)
{
	if (e->connection)
		e->transport->release(e->connection);
	free(e->data);
	e->connection = e->data = NULL;
}

const char *server_quote(const struct server *server, const char *said)
{
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (size_t n = 0; *said && n < QUOTE_MAX; n++) {
		const char *after_key = server->key ? startswith(said, server->key) : NULL;

		if (after_key)
			fputs("[key]", f);
		else
			fputc(strchr("\t\r\n", *said) ? ' ' : *said, f);
		said = either(after_key, said + 1);
	}
	fputs(*said ? "..." : "", f);
	return printable(strip(buffer_end(&b)));
}
