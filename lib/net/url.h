/* Validates and splits server URLs: http://, https://, and tcp:// for Wyoming. */
#pragma once

#include "lib/util.h"

/*
 * Returns the reason why a server URL is invalid, or NULL. The message never includes the URL,
 * which may contain an API key.
 */
const char *url_fault(const char *url);

/* Like url_fault(), but accepts only http:// and https://. */
const char *http_url_fault(const char *url);

bool url_is_wyoming(const char *url);
bool url_is_loopback(const char *url);

/* The functions below require a URL that url_fault() accepts. */

/* Returns the base URL, without any trailing slash, `route` or "/v1". */
const char *url_root(const char *url, const char *route);

const char *url_host(const char *url); /* An IPv6 address is returned without brackets. */
const char *url_port(const char *url); /* Returns NULL if the URL has no port. */

/* Returns a URL with the same host and port but another scheme, such as "tcp". */
const char *url_with_scheme(const char *url, const char *scheme);
