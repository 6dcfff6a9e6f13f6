/*
 * One request to a server and its reply, bounded in time and size. http.h and wyoming.h start
 * exchanges; the functions here serve both kinds.
 */
#pragma once

#include "lib/json.h"

#define AUDIO_REPLY_MAX (256 * MIB)
#define DOCUMENT_REPLY_MAX (4 * MIB)

struct server {
	const char *url;     /* From url_root(). */
	const char *key;     /* A bearer token, or NULL. */
	const char *ca_file; /* NULL leaves it to curl's variables, and then to the system. */
	double timeout;	     /* For each exchange. */
};

/* The ways in which any protocol can fail to deliver a whole reply. */
enum failure {
	FAILURE_NONE,
	FAILURE_REFUSED,
	FAILURE_TIMEOUT,
	FAILURE_TOO_LARGE,
	FAILURE_CLOSED,
	FAILURE_PROTOCOL,  /* It speaks another protocol, or breaks the rules of this one. */
	FAILURE_UNTRUSTED, /* Its certificate could not be verified. */
	FAILURE_OTHER,
};

/* An exchange must stay at the same address from its start until exchange_done(). */
struct exchange {
	const struct server *server;
	const char *path;  /* Only HTTP has one. */
	const char *label; /* What the progress line says that we are waiting for. */
	int64_t limit;	   /* On the bytes that the server may send. */
	void (*on_data)(struct exchange *exchange); /* May be NULL. */
	void *context;

	/* The reply so far, with a NUL after it: an HTTP body, or Wyoming's payloads. */
	char *data;
	size_t size, capacity;
	int64_t received;      /* These bytes include Wyoming's headers. */
	long status;	       /* Of HTTP; else 0. */
	double started, ended; /* By now_seconds(). `ended` is 0 while it is in flight. */
	enum failure failure;  /* FAILURE_NONE if the reply came whole, even if it is a refusal. */
	const char *problem;   /* Describes the failure or the refusal; else NULL. */

	const struct transport *transport;
	void *connection;
};

struct transport {
	void (*advance)(struct exchange *exchange, double seconds);
	void (*release)(void *connection);
};

#define _cleanup_exchange_ _cleanup_(exchange_done)

/* Moves this exchange and all HTTP ones on, waiting at most that long for something to happen. */
void exchange_advance(struct exchange *exchange, double seconds);
void exchange_wait(struct exchange *exchange);
void exchange_done(struct exchange *exchange);

/* The start of something that a server said, without the key, which some servers echo. */
const char *server_quote(const struct server *server, const char *said);

/* For transports. A NULL `problem` gets the usual words for a failure up to FAILURE_CLOSED. */
void exchange_begin(struct exchange *exchange, const struct transport *transport, void *connection);
void exchange_append(struct exchange *exchange, const char *bytes, size_t size);
void exchange_end(struct exchange *exchange, enum failure failure, const char *problem);
