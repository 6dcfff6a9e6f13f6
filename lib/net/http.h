/*
 * HTTP requests, several of which can run concurrently. Only the server that was named is ever
 * contacted: redirects are not followed and no proxy is used. libcurl is loaded on first use.
 */
#pragma once

#include "lib/net/exchange.h"
#include "lib/net/url.h"

#define HTTP_OK 200
#define HTTP_BAD_REQUEST 400
#define HTTP_UNPROCESSABLE 422

/* The content type of a request's body. */
enum http_encoding {
	HTTP_JSON,
	HTTP_FORM,	/* application/x-www-form-urlencoded */
	HTTP_MULTIPART, /* multipart/form-data */
};

/* Returns NULL, or the reason why libcurl cannot be loaded. Call this before any request. */
const char *http_load(void);

/*
 * Starts a POST request with `body` as JSON, or a GET request if `body` is NULL. Any status other
 * than 200 sets the exchange's `problem`.
 */
void http_start(struct exchange *exchange, const json_t *body);

/*
 * Like http_start(), with a choice of encoding and with the members of the object `query` as the
 * query string. In a form or a query string, a value that is not a string is written as JSON.
 */
void http_start_request(struct exchange *exchange, const json_t *query, const json_t *body,
			enum http_encoding encoding);

/* Posts a multipart form with the members of the object `fields`, and a WAV file named "file". */
void http_start_upload(struct exchange *exchange, const json_t *fields, const char *wav,
		       size_t size);

/* Waits for `events` on a descriptor as poll() does, while HTTP requests keep making progress. */
void http_poll_beside(int fd, short events, double seconds);

/*
 * Sends a GET request and returns the reply as new JSON. On failure, returns NULL and the reason.
 */
json_t *http_get_json(const struct server *server, const char *path, const char **ret_problem);

/* True if the server answered 404 or 405. */
bool http_route_missing(const struct exchange *exchange);

/* Returns the error message in an unexpected reply, or else the start of the reply. */
const char *http_excerpt(const struct exchange *exchange);
