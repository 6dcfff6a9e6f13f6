/*
 * HTTP requests, side by side and each bounded in time and size. Only the server that was named is
 * ever contacted: no redirect is followed and no proxy is used. libcurl is loaded on first use.
 */
#pragma once

#include "lib/json.h"

#define HTTP_REPLY_MAX (256 * MIB)
#define HTTP_DOCUMENT_MAX (4 * MIB)
#define HTTP_OK 200
#define HTTP_UNAVAILABLE 503

struct http_server {
	const char *url; /* from http_root() */
	const char *key; /* a bearer token, or NULL */
	double timeout;	 /* for each request */
};

struct http_request {
	const struct http_server *server;
	const char *path;
	const char *label; /* for the progress line */
	int64_t limit;
	void (*on_data)(struct http_request *request); /* may be NULL */
	void *context;

	/* The reply so far, with a NUL after it. Times are those of now_seconds(). */
	char *data;
	size_t size;
	long status;
	double started, ended; /* `ended` is 0 while the request is in flight */
	const char *failure;   /* NULL when the reply came whole, whatever its status */
	const char *problem;   /* the same, but any status other than 200 is one too */
	bool refused;

	size_t capacity;
	void *handle, *headers;
};

#define _cleanup_request_ _cleanup_(http_done)

/* Returns NULL, or why libcurl cannot be loaded. Nothing below works without it. */
const char *http_load(void);

/* Posts `body`, or without one gets. The request must stay where it is until http_done(). */
void http_start(struct http_request *request, const json_t *body);

/* Moves all requests on, waiting at most that long for something to happen. */
void http_advance(double seconds);
void http_wait(struct http_request *request);
void http_done(struct http_request *request);

/* A new document from a GET; NULL and the reason when there is none. */
json_t *http_get_json(const struct http_server *server, const char *path, const char **ret_problem);

/* The start of something that a server said, with the key, which some echo, taken out. */
const char *http_quote(const struct http_server *server, const char *said);

/* What a reply that should have been something else says, for a message. */
const char *http_excerpt(const struct http_request *request);

/* Why a URL cannot name a server, in words that do not repeat it; or NULL. */
const char *http_url_fault(const char *url);

/* A URL without the "/v1", the `route` or the slash that people leave at its end. */
const char *http_root(const char *url, const char *route);
bool http_is_loopback(const char *url);
