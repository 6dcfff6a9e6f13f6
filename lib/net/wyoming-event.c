#include "lib/net/wyoming-event.h"

#include <inttypes.h>

#include "lib/number.h"

void wyoming_reader_feed(struct wyoming_reader *r, const char *bytes, size_t size)
{
	if (r->consumed > 0) {
		r->size -= r->consumed;
		memmove(r->buffer, r->buffer + r->consumed, r->size);
		r->consumed = 0;
	}
	if (r->size + size >= r->capacity) {
		r->capacity = 2 * (r->size + size) + 1;
		r->buffer = must(realloc(r->buffer, r->capacity));
	}
	memcpy(r->buffer + r->size, bytes, size);
	r->size += size;
}

static bool reject(struct wyoming_reader *r, const char *problem)
{
	r->problem = problem;
	return false;
}

static bool reject_line(struct wyoming_reader *r)
{
	char first = r->buffer[r->consumed];

	if (r->events > 0)
		return reject(r, text("sent bytes that are not an event after event %" PRId64
				      ", so one of its lengths is probably wrong",
				      r->events));
	/* Some HTTP servers answer a bad request with only HTML, and no status line. */
	r->found_http = first == 'H' || first == '<';
	if (r->found_http)
		return reject(r, "answers in HTTP, not Wyoming; give its URL with http://");
	return reject(r, "answers in something other than the Wyoming protocol");
}

static int64_t length_of(const struct wyoming_reader *r, const char *key)
{
	return json_integer_value(j_get(r->header, key));
}

static bool check_length(struct wyoming_reader *r, const char *key, int64_t limit)
{
	const json_t *value = j_get(r->header, key);

	if (value && (!json_is_integer(value) || length_of(r, key) < 0))
		return reject(r, text("sent a %s that is not a number of bytes", key));
	if (length_of(r, key) > limit)
		return reject(r, text("announced a %s of %" PRId64 " bytes, over the limit of %s",
				      key, length_of(r, key), format_size(limit)));
	return true;
}

static bool read_header(struct wyoming_reader *r)
{
	size_t available = r->size - r->consumed;

	if (available == 0)
		return false;

	const char *line = r->buffer + r->consumed;
	const char *end = memchr(line + r->searched, '\n', available - r->searched);
	size_t length = end ? (size_t)(end - line) : available;

	if (line[0] != '{')
		return reject_line(r);
	if (length > WYOMING_LINE_MAX)
		return reject(r, text("sent a header line longer than the limit of %s",
				      format_size(WYOMING_LINE_MAX)));
	r->searched = end ? 0 : length;
	if (!end)
		return false;
	json_decref(r->header);
	r->header = json_loadb(line, length, 0, NULL);
	if (!j_str(r->header, "type"))
		return reject_line(r);
	if (r->events == WYOMING_EVENTS_MAX)
		return reject(r, text("sent more than the limit of %d events", WYOMING_EVENTS_MAX));
	r->consumed += length + 1;
	r->in_body = check_length(r, "data_length", WYOMING_DATA_MAX) &&
		     check_length(r, "payload_length", WYOMING_PAYLOAD_MAX);
	return r->in_body;
}

int64_t wyoming_reader_missing(const struct wyoming_reader *r)
{
	if (!r->in_body)
		return 0;

	int64_t announced = length_of(r, "data_length") + length_of(r, "payload_length");
	return max64(announced - (int64_t)(r->size - r->consumed), 0);
}

bool wyoming_reader_next(struct wyoming_reader *r, struct wyoming_event *ret_event)
{
	if (r->problem || (!r->in_body && !read_header(r)) || wyoming_reader_missing(r) > 0)
		return false;

	const char *body = r->buffer + r->consumed;
	size_t data_size = (size_t)length_of(r, "data_length");
	json_auto_t *overlay = data_size ? json_loadb(body, data_size, 0, NULL) : json_object();

	if (!json_is_object(overlay))
		return reject(
			r,
			"sent data that is not a JSON object, so its data_length is probably wrong");
	if (!json_is_object(j_get(r->header, "data")))
		json_object_set_new(r->header, "data", json_object());
	json_object_update(j_get(r->header, "data"), overlay);
	*ret_event =
		(struct wyoming_event){ j_str(r->header, "type"), j_get(r->header, "data"),
					body + data_size, (size_t)length_of(r, "payload_length") };
	r->consumed += data_size + ret_event->payload_size;
	r->in_body = false;
	r->events++;
	return true;
}

void wyoming_reader_done(struct wyoming_reader *r)
{
	free(r->buffer);
	json_decref(r->header);
	*r = (struct wyoming_reader){ 0 };
}

void wyoming_write(FILE *f, const char *type, json_t *data, const char *payload, size_t size)
{
	json_auto_t *header = json_pack("{ss}", "type", type);
	/* Send the data after the header line, since some servers limit a line to 64 KiB. */
	_cleanup_free_ char *block = data ? must(json_dumps(data, JSON_COMPACT)) : NULL;

	if (block)
		j_set_int(header, "data_length", (int64_t)strlen(block));
	if (size > 0)
		j_set_int(header, "payload_length", (int64_t)size);
	json_dumpf(header, f, JSON_COMPACT);
	fprintf(f, "\n%s", either(block, ""));
	if (size > 0)
		fwrite(payload, 1, size, f);
}
