#include "lib/net/url.h"

#include <strings.h>

#include "lib/number.h"

static bool has_prefix(const char *url, const char *prefix)
{
	return url && strncasecmp(url, prefix, strlen(prefix)) == 0;
}

bool url_is_wyoming(const char *url)
{
	return has_prefix(url, "tcp://");
}

/* Returns the part of the URL after "://", or NULL if the scheme is not supported. */
static const char *after_scheme(const char *url)
{
	if (has_prefix(url, "http://") || has_prefix(url, "https://") || url_is_wyoming(url))
		return strstr(url, "//") + 2;
	return NULL;
}

const char *url_host(const char *url)
{
	const char *rest = after_scheme(url);

	if (rest[0] == '[')
		return text("%.*s", (int)strcspn(rest + 1, "]"), rest + 1);
	return text("%.*s", (int)strcspn(rest, ":/"), rest);
}

const char *url_port(const char *url)
{
	const char *rest = after_scheme(url);
	const char *host_end = rest + strcspn(rest, rest[0] == '[' ? "]" : ":/");
	const char *port = startswith(host_end + (*host_end == ']'), ":");

	return port ? text("%.*s", (int)strcspn(port, "/"), port) : NULL;
}

const char *url_fault(const char *url)
{
	const char *rest = after_scheme(url);

	if (!rest || strcspn(rest, ":/") == 0)
		return "expected a URL such as http://127.0.0.1:8080 or tcp://127.0.0.1:10200";
	if (strpbrk(rest, "@?#"))
		return "the URL must not contain a password or query, because reports show it; put the API key in a file or an environment variable";
	if (!made_of(rest, "-._~:/%[]+"))
		return "the URL must not contain a space or other special character";

	int64_t port = parse_number(either(url_port(url), "80"), 10);
	if (port < 1 || port > UINT16_MAX)
		return "the port is not a number from 1 to 65535";
	if (url_is_wyoming(url) && (!url_port(url) || strlen(rest + strcspn(rest, "/")) > 1))
		return "a Wyoming URL must be tcp://HOST:PORT, with a port and no path";
	return NULL;
}

const char *http_url_fault(const char *url)
{
	if (!after_scheme(url) || url_is_wyoming(url))
		return "expected a URL such as http://127.0.0.1:8080";
	return url_fault(url);
}

const char *url_root(const char *url, const char *route)
{
	const char *const endings[] = { "/", either(route, "/"), "/v1" };
	char *root = text("%s", url);

	FOREACH_ROW(ending, endings)
		if (endswith(after_scheme(root), *ending))
			root[strlen(root) - strlen(*ending)] = '\0';
	return root;
}

const char *url_with_scheme(const char *url, const char *scheme)
{
	const char *rest = after_scheme(url);

	return text("%s://%.*s", scheme, (int)strcspn(rest, "/"), rest);
}

bool url_is_loopback(const char *url)
{
	const char *rest = after_scheme(url);
	const char *host = text("%.*s", (int)strcspn(rest, ":/"), rest);

	return startswith(rest, "[::1]") || in_words("localhost 0.0.0.0", host) ||
	       (startswith(host, "127.") && !host[strspn(host, "0123456789.")]);
}
