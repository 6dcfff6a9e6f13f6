/* The URLs that name servers: http:// and https://, and tcp:// for Wyoming. */
#pragma once

#include "lib/util.h"

/* Why a URL cannot name a server, or NULL. The words never repeat the URL, which may hold a key. */
const char *url_fault(const char *url);

/* The same, where only an HTTP server will do. */
const char *http_url_fault(const char *url);

bool url_is_wyoming(const char *url);
bool url_is_loopback(const char *url);

/* The functions below take only a URL that has no fault. */

/* The URL without the "/v1", the `route` or the slash that people leave at its end. */
const char *url_root(const char *url, const char *route);

const char *url_host(const char *url); /* An IPv6 address comes without its brackets. */
const char *url_port(const char *url); /* NULL when the URL names none. */

/* The same host and port under another scheme, such as "tcp". */
const char *url_with_scheme(const char *url, const char *scheme);
