#include "lib/net/http.h"

#include <curl/curl.h>
#include <math.h>
#include <poll.h>

#include "lib/dynlib.h"

#define ERROR_BODY_MAX (64 * KIB)

static struct {
	__typeof__(curl_easy_init) *init;
	__typeof__(curl_easy_setopt) *set;
	__typeof__(curl_easy_getinfo) *get;
	__typeof__(curl_easy_strerror) *explain;
	__typeof__(curl_easy_cleanup) *cleanup;
	__typeof__(curl_easy_escape) *escape;
	__typeof__(curl_free) *free;
	__typeof__(curl_slist_append) *list_append;
	__typeof__(curl_slist_free_all) *list_free;
	__typeof__(curl_mime_init) *form_init;
	__typeof__(curl_mime_addpart) *form_add;
	__typeof__(curl_mime_name) *part_name;
	__typeof__(curl_mime_filename) *part_filename;
	__typeof__(curl_mime_type) *part_type;
	__typeof__(curl_mime_data) *part_data;
	__typeof__(curl_mime_free) *form_free;
	__typeof__(curl_multi_init) *multi_init;
	__typeof__(curl_multi_add_handle) *add;
	__typeof__(curl_multi_remove_handle) *remove;
	__typeof__(curl_multi_perform) *perform;
	__typeof__(curl_multi_poll) *poll;
	__typeof__(curl_multi_info_read) *next_message;
} curl;

struct connection {
	CURL *handle;
	struct curl_slist *headers;
	curl_mime *form;
};

static CURLM *transfers;

const char *http_load(void)
{
	static const struct symbol symbols[] = {
		{ "curl_easy_init", &curl.init },
		{ "curl_easy_setopt", &curl.set },
		{ "curl_easy_getinfo", &curl.get },
		{ "curl_easy_strerror", &curl.explain },
		{ "curl_easy_cleanup", &curl.cleanup },
		{ "curl_easy_escape", &curl.escape },
		{ "curl_free", &curl.free },
		{ "curl_slist_append", &curl.list_append },
		{ "curl_slist_free_all", &curl.list_free },
		{ "curl_mime_init", &curl.form_init },
		{ "curl_mime_addpart", &curl.form_add },
		{ "curl_mime_name", &curl.part_name },
		{ "curl_mime_filename", &curl.part_filename },
		{ "curl_mime_type", &curl.part_type },
		{ "curl_mime_data", &curl.part_data },
		{ "curl_mime_free", &curl.form_free },
		{ "curl_multi_init", &curl.multi_init },
		{ "curl_multi_add_handle", &curl.add },
		{ "curl_multi_remove_handle", &curl.remove },
		{ "curl_multi_perform", &curl.perform },
		{ "curl_multi_poll", &curl.poll },
		{ "curl_multi_info_read", &curl.next_message },
	};

	return dynlib_load("libcurl.so.4", symbols, ARRAY_SIZE(symbols));
}

const char *http_excerpt(const struct exchange *e)
{
	static const char *const keys[] = { "error.message", "error", "detail.message", "detail",
					    "message" };
	json_auto_t *document = e->size <= ERROR_BODY_MAX ? json_loads(e->data, 0, NULL) : NULL;

	FOREACH_ROW(key, keys)
		if (j_str(document, *key))
			return server_quote(e->server, j_str(document, *key));
	/* Re-encode the JSON, so that no escape sequence hides the API key from server_quote(). */
	return server_quote(e->server,
			    document ? pool(json_dumps(document, JSON_COMPACT)) : e->data);
}

bool http_route_missing(const struct exchange *e)
{
	return !e->failure && (e->status == 404 || e->status == 405);
}

static const char *describe_status(const struct exchange *e, CURL *handle)
{
	const char *said = http_excerpt(e);
	char *target = NULL;

	curl.get(handle, CURLINFO_REDIRECT_URL, &target);
	if (target)
		return text("redirects to %s, which is not followed",
			    server_quote(e->server, target));
	return text("answered %ld%s%s", e->status, *said ? ": " : "", said);
}

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* The curl program reads these environment variables, but libcurl does not. */
static const char *ca_file_of(const struct server *server)
{
	return either(server->ca_file,
		      either(variable("CURL_CA_BUNDLE"), variable("SSL_CERT_FILE")));
}

static void choose_authorities(CURL *handle, const struct server *server)
{
	if (ca_file_of(server))
		curl.set(handle, CURLOPT_CAINFO, ca_file_of(server));
	if (!server->ca_file && !variable("CURL_CA_BUNDLE") && variable("SSL_CERT_DIR"))
		curl.set(handle, CURLOPT_CAPATH, variable("SSL_CERT_DIR"));
}

static void finish(CURL *handle, CURLcode code)
{
	static const struct {
		CURLcode code;
		enum failure failure;
		const char *problem;
	} failures[] = {
		{ CURLE_COULDNT_CONNECT, FAILURE_REFUSED },
		{ CURLE_OPERATION_TIMEDOUT, FAILURE_TIMEOUT },
		{ CURLE_WRITE_ERROR, FAILURE_TOO_LARGE },
		{ CURLE_GOT_NOTHING, FAILURE_CLOSED },
		{ CURLE_PARTIAL_FILE, FAILURE_CLOSED },
		{ CURLE_RECV_ERROR, FAILURE_CLOSED },
		{ CURLE_SEND_ERROR, FAILURE_CLOSED },
		{ CURLE_PEER_FAILED_VERIFICATION, FAILURE_UNTRUSTED,
		  "has a certificate that is not trusted, or is for another name; --ca-file names an authority to trust" },
	};
	struct exchange *e = NULL;

	curl.get(handle, CURLINFO_PRIVATE, &e);
	curl.get(handle, CURLINFO_RESPONSE_CODE, &e->status);
	FOREACH_ROW(row, failures)
		if (row->code == code) {
			exchange_end(e, row->failure, row->problem);
			return;
		}
	if (code == CURLE_SSL_CACERT_BADFILE)
		exchange_end(
			e, FAILURE_UNTRUSTED,
			text("cannot be verified: no certificate in PEM form can be read from %s",
			     either(ca_file_of(e->server), "the system's authorities")));
	else if (code != CURLE_OK)
		exchange_end(e, FAILURE_OTHER,
			     text("could not be reached: %s", curl.explain(code)));
	else
		exchange_end(e, FAILURE_NONE,
			     e->status == HTTP_OK ? NULL : describe_status(e, handle));
}

static void advance_all(struct curl_waitfd *also, double seconds)
{
	int count;

	curl.poll(transfers, also, also ? 1 : 0, (int)ceil(seconds * 1000), NULL);
	curl.perform(transfers, &count);
	for (const CURLMsg *message; (message = curl.next_message(transfers, &count));)
		finish(message->easy_handle, message->data.result);
}

void http_poll_beside(int fd, short events, double seconds)
{
	struct curl_waitfd also = { fd, (short)((events & POLLIN ? CURL_WAIT_POLLIN : 0) |
						(events & POLLOUT ? CURL_WAIT_POLLOUT : 0)) };

	if (transfers)
		advance_all(&also, seconds);
	else
		poll(&(struct pollfd){ fd, events }, 1, (int)ceil(seconds * 1000));
}

static void advance(struct exchange *e, double seconds)
{
	advance_all(NULL, seconds);
}

static void release(void *connection)
{
	struct connection *c = connection;

	curl.remove(transfers, c->handle);
	curl.cleanup(c->handle);
	curl.list_free(c->headers);
	curl.form_free(c->form);
	free(c);
}

static size_t receive(char *chunk, size_t one, size_t size, void *context)
{
	struct exchange *e = context;

	e->received += (int64_t)size;
	if (e->received > e->limit)
		return 0;
	exchange_append(e, chunk, size);
	return size;
}

static void add_header(struct connection *c, const char *header)
{
	c->headers = must(curl.list_append(c->headers, header));
}

static struct connection *connection_new(void)
{
	struct connection *c = must(calloc(1, sizeof(*c)));

	c->handle = must(curl.init());
	/* Waiting for "100 Continue" would add a round trip to the timings. */
	add_header(c, "Expect:");
	return c;
}

/* `query` is an encoded query string without the "?", and may be empty. */
static void start(struct exchange *e, struct connection *c, const char *query)
{
	static const struct transport transport = { advance, release };

	exchange_begin(e, &transport, c);
	if (!transfers)
		transfers = must(curl.multi_init());
	if (e->server->key)
		add_header(c, text("Authorization: Bearer %s", e->server->key));
	choose_authorities(c->handle, e->server);
	curl.set(c->handle, CURLOPT_URL,
		 text("%s%s%s%s", e->server->url, e->path, *query ? "?" : "", query));
	curl.set(c->handle, CURLOPT_PROXY, "");
	/* An idle connection would tie up one of the server's threads. */
	curl.set(c->handle, CURLOPT_FORBID_REUSE, 1L);
	curl.set(c->handle, CURLOPT_USERAGENT, "tts-preflight/" VERSION);
	curl.set(c->handle, CURLOPT_HTTPHEADER, c->headers);
	curl.set(c->handle, CURLOPT_TIMEOUT_MS, (long)(e->server->timeout * 1000) + 1);
	curl.set(c->handle, CURLOPT_WRITEFUNCTION, receive);
	curl.set(c->handle, CURLOPT_WRITEDATA, e);
	curl.set(c->handle, CURLOPT_PRIVATE, e);
	curl.add(transfers, c->handle);
}

static const char *field_text(const json_t *value)
{
	return json_string_value(value) ?:
		       pool(must(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY)));
}

static const char *url_encode(CURL *handle, const json_t *fields)
{
	const char *name, *separator = "";
	json_t *value;
	struct buffer b;
	FILE *f = buffer_begin(&b);

	json_object_foreach((json_t *)fields, name, value) {
		char *left = must(curl.escape(handle, name, 0));
		char *right = must(curl.escape(handle, field_text(value), 0));

		fprintf(f, "%s%s=%s", separator, left, right);
		separator = "&";
		curl.free(left);
		curl.free(right);
	}
	return buffer_end(&b);
}

static curl_mimepart *add_part(curl_mime *form, const char *name, const char *data, size_t size)
{
	curl_mimepart *part = must(curl.form_add(form));

	curl.part_name(part, name);
	curl.part_data(part, data, size);
	return part;
}

static void set_multipart_body(struct connection *c, const json_t *fields)
{
	const char *name;
	json_t *value;

	c->form = must(curl.form_init(c->handle));
	json_object_foreach((json_t *)fields, name, value)
		add_part(c->form, name, field_text(value), CURL_ZERO_TERMINATED);
	curl.set(c->handle, CURLOPT_MIMEPOST, c->form);
}

void http_start_request(struct exchange *e, const json_t *query, const json_t *body,
			enum http_encoding encoding)
{
	struct connection *c = connection_new();

	if (body && encoding == HTTP_MULTIPART) {
		set_multipart_body(c, body);
	} else if (body && encoding == HTTP_FORM) {
		curl.set(c->handle, CURLOPT_COPYPOSTFIELDS, url_encode(c->handle, body));
	} else if (body) {
		_cleanup_free_ char *json = must(json_dumps(body, JSON_COMPACT));

		add_header(c, "Content-Type: application/json");
		curl.set(c->handle, CURLOPT_COPYPOSTFIELDS, json);
	}
	start(e, c, url_encode(c->handle, query));
}

void http_start(struct exchange *e, const json_t *body)
{
	http_start_request(e, NULL, body, HTTP_JSON);
}

void http_start_upload(struct exchange *e, const json_t *fields, const char *wav, size_t size)
{
	struct connection *c = connection_new();

	set_multipart_body(c, fields);

	curl_mimepart *file = add_part(c->form, "file", wav, size);
	curl.part_filename(file, "speech.wav");
	curl.part_type(file, "audio/wav");
	start(e, c, "");
}

json_t *http_get_json(const struct server *server, const char *path, const char **ret_problem)
{
	_cleanup_exchange_ struct exchange e = { server, path, path, DOCUMENT_REPLY_MAX };

	http_start(&e, NULL);
	exchange_wait(&e);

	json_t *document = e.problem ? NULL : json_loads(e.data, 0, NULL);
	*ret_problem = document ? NULL : either(e.problem, "sent something other than JSON");
	return document;
}
