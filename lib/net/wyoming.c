#include "lib/net/wyoming.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include "lib/net/http.h"
#include "lib/net/wyoming-event.h"

#define CHUNK_SIZE 2048
#define READ_SIZE (64 * KIB)
#define MISTAKE_TIMEOUT_SECONDS 5
/* An idle Wyoming server answers "describe" in far less time than this. */
#define SILENCE_SECONDS 2

struct connection {
	int fd;
	struct buffer request;
	size_t sent;
	const char *final_type; /* The type of the event that completes the reply. */
	struct wyoming_reader reader;
	struct pcm_format format;
	json_t *answer;
};

static double seconds_left(const struct exchange *e)
{
	return e->started + e->server->timeout - now_seconds();
}

/* Returns a connected socket, or -1. */
static int connect_within(const struct addrinfo *address, double seconds)
{
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int64_t microseconds = (int64_t)ceil(seconds * 1e6);
	struct timeval timeout = { microseconds / 1000000, microseconds % 1000000 };

	if (fd < 0)
		return -1;
	/* On Linux, SO_SNDTIMEO also applies to connect(). */
	if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0 &&
	    connect(fd, address->ai_addr, address->ai_addrlen) == 0)
		return fd;
	close(fd);
	return -1;
}

static void connect_to_server(struct exchange *e, struct connection *c)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const char *url = e->server->url;
	struct addrinfo *addresses;
	int error = getaddrinfo(url_host(url), url_port(url), &hints, &addresses);

	if (error) {
		exchange_end(e, FAILURE_OTHER, text("cannot be resolved: %s", gai_strerror(error)));
		return;
	}
	for (const struct addrinfo *a = addresses; a && c->fd < 0; a = a->ai_next) {
		/* Use only half of the remaining time if there is another address to try. */
		double seconds = seconds_left(e) / (a->ai_next ? 2 : 1);

		if (seconds > 0)
			c->fd = connect_within(a, seconds);
	}
	freeaddrinfo(addresses);
	if (c->fd < 0)
		exchange_end(e, FAILURE_REFUSED, NULL);
}

static const char *describe_format(struct pcm_format format)
{
	return text("%" PRId64 " Hz, %" PRId64 " bits, %" PRId64 " channel%s", format.rate,
		    format.width * 8, format.channels, format.channels == 1 ? "" : "s");
}

static int64_t member_or(const json_t *data, const char *key, int64_t fallback)
{
	return j_get(data, key) ? j_int(data, key) : fallback;
}

static void take_audio(struct exchange *e, struct connection *c, const struct wyoming_event *event)
{
	struct pcm_format before = c->format;
	struct pcm_format now = { member_or(event->data, "rate", before.rate),
				  member_or(event->data, "width", before.width),
				  member_or(event->data, "channels", before.channels) };

	if (!pcm_format_is_valid(now)) {
		exchange_end(e, FAILURE_PROTOCOL,
			     "sent audio without a usable rate, width and number of channels");
	} else if (e->size > 0 && (now.rate != before.rate || now.width != before.width ||
				   now.channels != before.channels)) {
		exchange_end(e, FAILURE_PROTOCOL,
			     text("changed its audio format midway, from %s to %s",
				  describe_format(before), describe_format(now)));
	} else {
		c->format = now;
		exchange_append(e, event->payload, event->payload_size);
	}
}

/* Handles one event of the reply. The protocol requires clients to ignore unknown events. */
static void take_event(struct exchange *e, struct connection *c, const struct wyoming_event *event)
{
	if (streq(event->type, c->final_type)) {
		c->answer = json_incref(event->data);
		exchange_end(e, FAILURE_NONE, NULL);
	} else if (streq(event->type, "error")) {
		exchange_end(e, FAILURE_NONE,
			     text("answered with an error: %s",
				  server_quote(e->server, j_show(event->data, "text"))));
	} else if (streq(event->type, "audio-start") || streq(event->type, "audio-chunk")) {
		take_audio(e, c, event);
	}
}

static void end_unfinished(struct exchange *e, const struct connection *c, enum failure failure)
{
	int64_t missing = wyoming_reader_missing(&c->reader);

	exchange_end(e, failure, NULL);
	if (missing > 0)
		e->problem = text("%s: %" PRId64 " bytes that it announced never arrived",
				  e->problem, missing);
}

static void receive(struct exchange *e, struct connection *c)
{
	char bytes[READ_SIZE];
	ssize_t n = recv(c->fd, bytes, sizeof(bytes), MSG_DONTWAIT);
	struct wyoming_event event;

	if (n < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (n <= 0) {
		end_unfinished(e, c, FAILURE_CLOSED);
		return;
	}
	e->received += n;
	if (e->received > e->limit) {
		exchange_end(e, FAILURE_TOO_LARGE, NULL);
		return;
	}
	wyoming_reader_feed(&c->reader, bytes, (size_t)n);
	while (e->ended == 0 && wyoming_reader_next(&c->reader, &event))
		take_event(e, c, &event);
	if (c->reader.problem)
		exchange_end(e, FAILURE_PROTOCOL, c->reader.problem);
}

static void send_more(struct connection *c)
{
	if (c->sent == c->request.size)
		return;

	ssize_t n = send(c->fd, c->request.data + c->sent, c->request.size - c->sent,
			 MSG_DONTWAIT | MSG_NOSIGNAL);

	if (n >= 0)
		c->sent += (size_t)n;
	else if (errno != EAGAIN && errno != EINTR)
		/*
		 * The server closed the connection. Stop sending, but still read any error that it
		 * sent.
		 */
		c->sent = c->request.size;
}

static void advance(struct exchange *e, double seconds)
{
	struct connection *c = e->connection;

	http_poll_beside(c->fd, c->sent < c->request.size ? POLLIN | POLLOUT : POLLIN,
			 fmax(fmin(seconds, seconds_left(e)), 0));
	send_more(c);
	receive(e, c);
	if (e->ended == 0 && seconds_left(e) <= 0)
		end_unfinished(e, c, FAILURE_TIMEOUT);
}

static void release(void *connection)
{
	struct connection *c = connection;

	closep(&c->fd);
	free(c->request.data);
	wyoming_reader_done(&c->reader);
	json_decref(c->answer);
	free(c);
}

/* Creates a connection. The caller writes its events to `request.f` and then calls start(). */
static struct connection *connection_new(const char *final_type)
{
	struct connection *c = must(calloc(1, sizeof(*c)));

	c->fd = -1;
	c->final_type = final_type;
	buffer_begin(&c->request);
	return c;
}

static void start(struct exchange *e, struct connection *c)
{
	static const struct transport transport = { advance, release };

	fclose(c->request.f);
	exchange_begin(e, &transport, c);
	connect_to_server(e, c);
}

/*
 * Sends an HTTP request to a server that did not answer in Wyoming. Returns an error message if the
 * server answers in HTTP, or else NULL.
 */
static const char *mistaken_for_wyoming(const struct exchange *silent)
{
	const struct server briefly = { .url = silent->server->url,
					.timeout = fmin(seconds_left(silent),
							MISTAKE_TIMEOUT_SECONDS) };
	_cleanup_exchange_ struct exchange e = { &briefly, NULL, "an answer in HTTP",
						 DOCUMENT_REPLY_MAX };
	struct connection *c = connection_new("info");

	fputs("OPTIONS * HTTP/1.0\r\n\r\n", c->request.f);
	start(&e, c);
	exchange_wait(&e);
	return c->reader.found_http ? c->reader.problem : NULL;
}

void wyoming_describe(struct exchange *e)
{
	struct connection *c = connection_new("info");

	wyoming_write(c->request.f, "describe", NULL, NULL, 0);
	start(e, c);
	while (e->ended == 0 && now_seconds() < e->started + SILENCE_SECONDS)
		exchange_advance(e, SILENCE_SECONDS);

	/*
	 * Most HTTP servers reject a Wyoming event immediately, but some wait silently for the rest
	 * of an HTTP request.
	 */
	const char *mistake = e->ended == 0 && e->received == 0 ? mistaken_for_wyoming(e) : NULL;
	if (mistake)
		exchange_end(e, FAILURE_PROTOCOL, mistake);
	exchange_wait(e);
}

void wyoming_start_synthesize(struct exchange *e, const char *said, const char *voice)
{
	struct connection *c = connection_new("audio-stop");
	json_auto_t *data = json_object();

	j_set_str(data, "text", said);
	if (voice)
		j_set_str(j_object(data, "voice"), "name", voice);
	wyoming_write(c->request.f, "synthesize", data, NULL, 0);
	start(e, c);
}

void wyoming_start_transcribe(struct exchange *e, const char *model, const char *language,
			      const char *samples, size_t size, int64_t rate)
{
	struct connection *c = connection_new("transcript");
	json_auto_t *options = json_object();
	json_auto_t *format =
		json_pack("{sI si si}", "rate", (json_int_t)rate, "width", 2, "channels", 1);

	if (model)
		j_set_str(options, "name", model);
	if (language)
		j_set_str(options, "language", language);
	wyoming_write(c->request.f, "transcribe", options, NULL, 0);
	wyoming_write(c->request.f, "audio-start", format, NULL, 0);
	for (size_t at = 0; at < size; at += CHUNK_SIZE)
		wyoming_write(c->request.f, "audio-chunk", format, samples + at,
			      (size_t)min64(CHUNK_SIZE, (int64_t)(size - at)));
	wyoming_write(c->request.f, "audio-stop", NULL, NULL, 0);
	start(e, c);
}

const json_t *wyoming_answer(const struct exchange *e)
{
	return ((const struct connection *)e->connection)->answer;
}

struct pcm_format wyoming_format(const struct exchange *e)
{
	return ((const struct connection *)e->connection)->format;
}

const char *wyoming_mistaken_for_http(const struct exchange *http)
{
	if (http->failure != FAILURE_CLOSED || http->status != 0 || !url_port(http->server->url))
		return NULL;

	const struct server server = { .url = url_with_scheme(http->server->url, "tcp"),
				       .timeout = fmin(http->server->timeout,
						       MISTAKE_TIMEOUT_SECONDS) };
	_cleanup_exchange_ struct exchange e = { &server, NULL, "a description",
						 DOCUMENT_REPLY_MAX };

	wyoming_describe(&e);
	if (e.problem)
		return NULL;
	return text("answers in Wyoming, not HTTP; give its URL as %s", server.url);
}
