/*
 * The framing of the Wyoming protocol. An event is one line of JSON, then "data_length" bytes of
 * JSON that overlay the line's "data", then "payload_length" raw bytes.
 */
#pragma once

#include "lib/json.h"

#define WYOMING_LINE_MAX MIB
#define WYOMING_DATA_MAX MIB
#define WYOMING_PAYLOAD_MAX (64 * MIB)
#define WYOMING_EVENTS_MAX 100000 /* Piper needs about 1,300 for a minute of audio. */

/* An event's members belong to its reader, and last until the next call on that reader. */
struct wyoming_event {
	const char *type;
	json_t *data; /* Always an object. */
	const char *payload;
	size_t payload_size;
};

/* A reader starts out as all zeros. */
struct wyoming_reader {
	char *buffer;
	size_t size, capacity;
	size_t consumed; /* The bytes before this offset have been dealt with. */
	size_t searched; /* This many bytes after `consumed` are known to hold no newline. */
	json_t *header;	 /* The line of the event that is being read, or was read last. */
	bool in_body;
	int64_t events;
	const char *problem; /* What the peer did wrong. No event follows once this is set. */
	bool found_http;     /* The problem is that the peer is an HTTP server. */
};

void wyoming_reader_feed(struct wyoming_reader *reader, const char *bytes, size_t size);

/* Returns false when more bytes are needed, or when there is a problem. */
bool wyoming_reader_next(struct wyoming_reader *reader, struct wyoming_event *ret_event);

/* How many bytes the last header announced that have not come yet. */
int64_t wyoming_reader_missing(const struct wyoming_reader *reader);

void wyoming_reader_done(struct wyoming_reader *reader);

/* `data` may be NULL. */
void wyoming_write(FILE *f, const char *type, json_t *data, const char *payload, size_t size);
