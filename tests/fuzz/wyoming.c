#include "lib/net/pcm.h"
#include "lib/net/wyoming-event.h"

#include "tests/fuzz/fuzz.h"

/*
 * Feeds the input to the reader `step` bytes at a time. Returns a new array of the events, followed
 * by the error if there is one.
 */
static json_t *read_in_steps(const char *input, size_t size, size_t step)
{
	struct wyoming_reader reader = { 0 };
	struct wyoming_event event;
	json_t *events = json_array();

	for (size_t at = 0; at < size && !reader.problem; at += step) {
		wyoming_reader_feed(&reader, input + at, size - at < step ? size - at : step);
		while (wyoming_reader_next(&reader, &event)) {
			assert(event.type && json_is_object(event.data));
			json_array_append_new(
				events, must(json_pack("[sOo]", event.type, event.data,
						       json_stringn_nocheck(event.payload,
									    event.payload_size))));
		}
		assert(wyoming_reader_missing(&reader) <= WYOMING_DATA_MAX + WYOMING_PAYLOAD_MAX);
	}
	j_add_str(events, reader.problem);
	wyoming_reader_done(&reader);
	return events;
}

/*
 * Parses the input as an engine's WAV file, as is done before it is sent to a Wyoming transcriber.
 */
static void convert_as_wav(const char *input, size_t size)
{
	struct pcm_format format;
	size_t length;
	const char *samples = pcm_in_wav(input, size, &format, &length);

	if (!samples)
		return;
	assert(samples + length <= input + size);

	_cleanup_free_ char *copy = memcpy(must(malloc(length + 1)), samples, length);
	pcm_to_mono16(&copy, &length, format);
	assert(length % 2 == 0 && length <= 2 * size);
}

static void fuzz(char *input, size_t size)
{
	json_auto_t *at_once = read_in_steps(input, size, size);
	json_auto_t *bytewise = read_in_steps(input, size, 1);

	/* How TCP happens to split the bytes must make no difference. */
	assert(json_equal(at_once, bytewise));
	convert_as_wav(input, size);
}
