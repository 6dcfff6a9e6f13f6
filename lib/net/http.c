#include "lib/net/http.h"

#include <curl/curl.h>
#include <strings.h>

#include "lib/dynlib.h"
#include "lib/number.h"

#define QUOTE_MAX 200
#define ERROR_BODY_MAX (64 * KIB)
#define PROGRESS_FIRST 1 /* seconds */
#define PROGRESS_EVERY 10

static struct {
	__typeof__(curl_easy_init) *init;
	__typeof__(curl_easy_setopt) *set;
	__typeof__(curl_easy_getinfo) *get;
	__typeof__(curl_easy_strerror) *explain;
	__typeof__(curl_easy_cleanup) *cleanup;
	__typeof__(curl_slist_append) *list_append;
	__typeof__(curl_slist_free_all) *list_free;
	__typeof__(curl_multi_init) *multi_init;
	__typeof__(curl_multi_add_handle) *add;
	__typeof__(curl_multi_remove_handle) *remove;
	__typeof__(curl_multi_perform) *perform;
	__typeof__(curl_multi_poll) *poll;
	__typeof__(curl_multi_info_read) *next_message;
} curl;

static CURLM *transfers;
static double next_progress;

const char *http_load(void)
{
	static const struct symbol symbols[] = {
		{ "curl_easy_init", &curl.init },
		{ "curl_easy_setopt", &curl.set },
		{ "curl_easy_getinfo", &curl.get },
		{ "curl_easy_strerror", &curl.explain },
		{ "curl_easy_cleanup", &curl.cleanup },
		{ "curl_slist_append", &curl.list_append },
		{ "curl_slist_free_all", &curl.list_free },
		{ "curl_multi_init", &curl.multi_init },
		{ "curl_multi_add_handle", &curl.add },
		{ "curl_multi_remove_handle", &curl.remove },
		{ "curl_multi_perform", &curl.perform },
		{ "curl_multi_poll", &curl.poll },
		{ "curl_multi_info_read", &curl.next_message },
	};

	return dynlib_load("libcurl.so.4", symbols, ARRAY_SIZE(symbols));
}

static size_t receive(char *chunk, size_t one, size_t size, void *context)
{
	struct http_request *r = context;

	if ((int64_t)(r->size + size) > r->limit)
		return 0;
	if (r->size + size > r->capacity) {
		r->capacity = (size_t)min64(2 * (int64_t)(r->size + size), r->limit);
		r->data = must(realloc(r->data, r->capacity + 1));
	}
	memcpy(r->data + r->size, chunk, size);
	r->size += size;
	r->data[r->size] = '\0';
	if (r->on_data)
		r->on_data(r);
	return size;
}

static void add_header(struct http_request *r, const char *header)
{
	r->headers = must(curl.list_append(r->headers, header));
}

void http_start(struct http_request *r, const json_t *body)
{
	CURL *handle = r->handle = must(curl.init());

	r->data = must(calloc(1, 1));
	r->started = now_seconds();
	if (!transfers) {
		transfers = must(curl.multi_init());
		next_progress = r->started + PROGRESS_FIRST;
	}
	if (r->server->key)
		add_header(r, text("Authorization: Bearer %s", r->server->key));
	if (body) {
		_cleanup_free_ char *json = must(json_dumps(body, JSON_COMPACT));

		add_header(r, "Content-Type: application/json");
		add_header(r, "Expect:"); /* which would add a round trip to the timings */
		curl.set(handle, CURLOPT_COPYPOSTFIELDS, json);
	}
	curl.set(handle, CURLOPT_URL, text("%s%s", r->server->url, r->path));
	curl.set(handle, CURLOPT_PROXY, "");
	curl.set(handle, CURLOPT_FORBID_REUSE,
		 1L); /* an idle connection ties up a server's thread */
	curl.set(handle, CURLOPT_USERAGENT, "tts-preflight/" VERSION);
	curl.set(handle, CURLOPT_HTTPHEADER, r->headers);
	curl.set(handle, CURLOPT_TIMEOUT_MS, (long)(r->server->timeout * 1000) + 1);
	curl.set(handle, CURLOPT_WRITEFUNCTION, receive);
	curl.set(handle, CURLOPT_WRITEDATA, r);
	curl.set(handle, CURLOPT_PRIVATE, r);
	curl.add(transfers, handle);
}

const char *http_quote(const struct http_server *server, const char *said)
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

const char *http_excerpt(const struct http_request *r)
{
	static const char *const keys[] = { "error.message", "error", "detail.message", "detail",
					    "message" };
	json_auto_t *document = r->size <= ERROR_BODY_MAX ? json_loads(r->data, 0, NULL) : NULL;

	FOREACH_ROW(key, keys)
		if (j_str(document, *key))
			return http_quote(r->server, j_str(document, *key));
	/* Written anew, so that no escape hides a key from http_quote(). */
	return http_quote(r->server, document ? pool(json_dumps(document, JSON_COMPACT)) : r->data);
}

static const char *describe_failure(const struct http_request *r, CURLcode code)
{
	switch (code) {
	case CURLE_OK:
		return NULL;
	case CURLE_COULDNT_CONNECT:
		return "refused the connection, or cannot be reached";
	case CURLE_OPERATION_TIMEDOUT:
		return text("%s in %g s", r->size ? "did not end its answer" : "gave no answer",
			    r->server->timeout);
	case CURLE_WRITE_ERROR:
		return text("sent more than the limit of %s", format_size(r->limit));
	case CURLE_GOT_NOTHING:
	case CURLE_PARTIAL_FILE:
	case CURLE_RECV_ERROR:
	case CURLE_SEND_ERROR:
		return "closed the connection before its answer was whole";
	default:
		return text("cannot be asked: %s", curl.explain(code));
	}
}

static const char *describe_status(const struct http_request *r)
{
	const char *said = http_excerpt(r);
	char *target = NULL;

	curl.get(r->handle, CURLINFO_REDIRECT_URL, &target);
	if (target)
		return text("redirects to %s, which is not followed",
			    http_quote(r->server, target));
	return text("answered %ld%s%s", r->status, *said ? ": " : "", said);
}

static void finish(CURL *handle, CURLcode code)
{
	struct http_request *r = NULL;

	curl.get(handle, CURLINFO_PRIVATE, &r);
	curl.get(handle, CURLINFO_RESPONSE_CODE, &r->status);
	r->ended = now_seconds();
	r->refused = code == CURLE_COULDNT_CONNECT;
	r->failure = describe_failure(r, code);
	r->problem = r->failure || r->status == HTTP_OK ? r->failure : describe_status(r);
}

void http_advance(double seconds)
{
	int count;

	curl.poll(transfers, NULL, 0, (int)(seconds * 1000), NULL);
	curl.perform(transfers, &count);
	for (const CURLMsg *message; (message = curl.next_message(transfers, &count));)
		finish(message->easy_handle, message->data.result);
}

void http_wait(struct http_request *r)
{
	while (r->ended == 0) {
		if (now_seconds() > next_progress) {
			notice("waiting for %s from %s", r->label, r->server->url);
			next_progress = now_seconds() + PROGRESS_EVERY;
		}
		http_advance(PROGRESS_FIRST);
	}
}

void http_done(struct http_request *r)
{
	if (!r->handle)
		return;
	curl.remove(transfers, r->handle);
	curl.cleanup(r->handle);
	curl.list_free(r->headers);
	free(r->data);
	r->handle = r->headers = r->data = NULL;
}

json_t *http_get_json(const struct http_server *server, const char *path, const char **ret_problem)
{
	_cleanup_request_ struct http_request r = { server, path, path, HTTP_DOCUMENT_MAX };

	http_start(&r, NULL);
	http_wait(&r);

	json_t *document = r.problem ? NULL : json_loads(r.data, 0, NULL);
	*ret_problem = document ? NULL : either(r.problem, "sent something other than JSON");
	return document;
}

/* What follows the scheme; NULL for one that is not spoken here. */
static const char *authority_of(const char *url)
{
	bool spoken = strncasecmp(url, "http://", strlen("http://")) == 0 ||
		      strncasecmp(url, "https://", strlen("https://")) == 0;

	return spoken ? strstr(url, "//") + 2 : NULL;
}

const char *http_url_fault(const char *url)
{
	const char *authority = authority_of(url);

	if (!authority || strcspn(authority, ":/") == 0)
		return "expected a URL such as http://127.0.0.1:8080";
	if (strpbrk(authority, "@?#"))
		return "a URL is shown in the report, so it may hold no password or query; a key goes in a file or the environment";
	if (!made_of(authority, "-._~:/%[]+"))
		return "a URL may hold no space or other special character";

	const char *port = authority + strcspn(authority, authority[0] == '[' ? "]" : ":/");
	port = startswith(port + (*port == ']'), ":");

	int64_t number = port ? parse_number(text("%.*s", (int)strcspn(port, "/"), port), 10) : 1;
	return number < 1 || number > UINT16_MAX ? "the port is not a number from 1 to 65535" :
						   NULL;
}

const char *http_root(const char *url, const char *route)
{
	const char *const endings[] = { "/", either(route, "/"), "/v1" };
	char *root = text("%s", url);

	FOREACH_ROW(ending, endings)
		if (endswith(authority_of(root), *ending))
			root[strlen(root) - strlen(*ending)] = '\0';
	return root;
}

bool http_is_loopback(const char *url)
{
	return in_globs("127.*,localhost,localhost[:/]*,0.0.0.0*,\\[::1\\]*", authority_of(url));
}
