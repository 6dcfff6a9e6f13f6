/*
 * Reads and writes events of the Wyoming protocol. An event is a header line of JSON, then
 * "data_length" bytes of JSON that are merged into the header's "data", then "payload_length" raw
 * bytes.
 */
#pragma once

#include "lib/json.h"

#define WYOMING_LINE_MAX MIB
#define WYOMING_DATA_MAX MIB
#define WYOMING_PAYLOAD_MAX (64 * MIB)
#define WYOMING_EVENTS_MAX 100000 /* Piper needs about 1,300 for a minute of audio. */

/* The members are owned by the reader and are valid until the next call on that reader. */
struct wyoming_event {
	const char *type;
	json_t *data; /* Always an object. */
	const char *payload;
	size_t payload_size;
};

/* Incremental event parser. Initialize it to all zeros. */
struct wyoming_reader {
	char *buffer;
	size_t size, capacity;
	size_t consumed; /* The bytes before this offset have been parsed. */
	size_t searched; /* This many bytes after `consumed` are known to hold no newline. */
	json_t *header;	 /* header of the current or most recent event */
	bool in_body;
	int64_t events;
	/* The peer's protocol error. No more events are returned once it is set. */
	const char *problem;
	bool found_http; /* True if the error is that the peer is an HTTP server. */
};

void wyoming_reader_feed(struct wyoming_reader *reader, const char *bytes, size_t size);

/* Parses the next event. Returns false if more input is needed or `problem` is set. */
bool wyoming_reader_next(struct wyoming_reader *reader, struct wyoming_event *ret_event);

/* Returns the number of bytes that the last header announced but that have not arrived yet. */
int64_t wyoming_reader_missing(const struct wyoming_reader *reader);

void wyoming_reader_done(struct wyoming_reader *reader);

/* Writes one event to `f`. `data` may be NULL. */
void wyoming_write(FILE *f, const char *type, json_t *data, const char *payload, size_t size);
