/*
 * HTTP exchanges, which run side by side. Only the server that was named is ever contacted: no
 * redirect is followed and no proxy is used. libcurl is loaded on first use.
 */
#pragma once

#include "lib/net/exchange.h"
#include "lib/net/url.h"

#define HTTP_OK 200
#define HTTP_BAD_REQUEST 400
#define HTTP_UNPROCESSABLE 422

/* Returns NULL, or why libcurl cannot be loaded. No exchange can start without it. */
const char *http_load(void);

/* Sends `body` by POST, or a GET if it is NULL. Any status other than 200 is a `problem`. */
void http_start(struct exchange *exchange, const json_t *body);

/* Posts a multipart form: the strings of the object `fields`, and a WAV file named "file". */
void http_start_upload(struct exchange *exchange, const json_t *fields, const char *wav,
		       size_t size);

/* Waits as poll() does for `events` on a descriptor, and moves HTTP exchanges on meanwhile. */
void http_poll_beside(int fd, short events, double seconds);

/* A new document from a GET; NULL and the reason when there is none. */
json_t *http_get_json(const struct server *server, const char *path, const char **ret_problem);

/* Whether the server answered that it has no such route. */
bool http_route_missing(const struct exchange *exchange);

/* The gist of an unexpected reply, for a message. */
const char *http_excerpt(const struct exchange *exchange);
