/*
 * One request to a server and its reply, with time and size limits. http.h and wyoming.h start
 * exchanges, and the functions here work on both kinds.
 */
#pragma once

#include "lib/json.h"

#define AUDIO_REPLY_MAX (256 * MIB)
#define DOCUMENT_REPLY_MAX (4 * MIB)

struct server {
	const char *url;     /* base URL, as returned by url_root() */
	const char *key;     /* A bearer token, or NULL. */
	const char *ca_file; /* If NULL, curl's environment variables or the system's CAs apply. */
	double timeout;	     /* in seconds, per exchange */
};

/* Protocol-independent reasons why no complete reply was received. */
enum failure {
	FAILURE_NONE,
	FAILURE_REFUSED,
	FAILURE_TIMEOUT,
	FAILURE_TOO_LARGE,
	FAILURE_CLOSED,
	FAILURE_PROTOCOL,  /* The server uses another protocol or violates this one. */
	FAILURE_UNTRUSTED, /* The server's certificate could not be verified. */
	FAILURE_OTHER,
};

/* An exchange must stay at the same address from its start until exchange_done(). */
struct exchange {
	const struct server *server;
	const char *path;  /* request path, for HTTP only */
	const char *label; /* the X in the progress message "waiting for X" */
	int64_t limit;	   /* maximum number of bytes that the server may send */
	void (*on_data)(struct exchange *exchange); /* optional; called when data arrives */
	void *context;

	/* The reply so far, NUL-terminated: an HTTP body, or the Wyoming payloads. */
	char *data;
	size_t size, capacity;
	int64_t received;      /* bytes received, including Wyoming headers */
	long status;	       /* HTTP status code, or 0 */
	double started, ended; /* Times from now_seconds(). `ended` is 0 until the exchange ends. */
	enum failure failure;  /* FAILURE_NONE for any complete reply, even an error reply */
	const char *problem;   /* description of the failure or the error reply, or NULL */

	const struct transport *transport;
	void *connection;
};

struct transport {
	void (*advance)(struct exchange *exchange, double seconds);
	void (*release)(void *connection);
};

#define _cleanup_exchange_ _cleanup_(exchange_done)

/* Makes progress on this exchange and all HTTP exchanges, blocking for at most `seconds`. */
void exchange_advance(struct exchange *exchange, double seconds);
void exchange_wait(struct exchange *exchange);
void exchange_done(struct exchange *exchange);

/*
 * Returns the start of a server's text for use in a message. The API key is masked, because some
 * servers echo it.
 */
const char *server_quote(const struct server *server, const char *said);

/*
 * These are called by transports. If `problem` is NULL, exchange_end() uses a standard message for
 * the failures up to FAILURE_CLOSED.
 */
void exchange_begin(struct exchange *exchange, const struct transport *transport, void *connection);
void exchange_append(struct exchange *exchange, const char *bytes, size_t size);
void exchange_end(struct exchange *exchange, enum failure failure, const char *problem);
