#include "src/trial/audio-file.h"

#include <errno.h>
#include <sys/mman.h>

#include "lib/audio/audio.h"
#include "lib/file.h"

#define AUDIO_FILE_MAX (256 * MIB)

/* Returns the file's bytes as a new binary string. */
static json_t *load_recording(const char *path)
{
	_cleanup_close_ int fd = open_regular(path);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		die("--audio: %s: %s", path, read_error(errno, AUDIO_FILE_MAX));
	if (st.st_size > AUDIO_FILE_MAX)
		die("--audio: %s: %s", path, read_error(EFBIG, AUDIO_FILE_MAX));
	if (st.st_size == 0)
		die("--audio: %s is empty", path);

	size_t size = (size_t)st.st_size;
	char *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (data == MAP_FAILED)
		die("--audio: %s: %s", path, strerror(errno));

	json_t *recording = must(json_stringn_nocheck(data, size));

	munmap(data, size);
	return recording;
}

void audio_file_observe(const struct plan *plan, const struct transcriber *transcriber)
{
	const struct request *request = plan->request;
	json_auto_t *recording = load_recording(request->audio);
	const char *data = json_string_value(recording), *library = audio_load();
	size_t size = json_string_length(recording);
	json_t *speech = j_object(plan->observations, "speech");

	if (request->transcriber && !request->text)
		die("--transcriber needs --text, which gives the words that the clip should contain");
	if (request->transcriber && !audio_is_wav(data, size))
		die("--transcriber takes only a WAV file; convert %s first", request->audio);
	if (library) {
		j_set_str(speech, "library", library);
		return;
	}

	json_t *clip = j_add_object(j_array(speech, "clips"));
	const char *problem = audio_measure(data, size, clip);

	if (problem)
		die("--audio: %s cannot be read as audio: %s", request->audio, problem);
	j_set_str(clip, "file", request->audio);
	j_set_int(clip, "bytes", (int64_t)size);
	j_set_str(clip, "text", request->text ? j_join(request->text, " ") : NULL);
	if (request->transcriber && j_real(clip, "seconds") > 0) {
		json_auto_t *recordings = json_pack("[O]", recording);

		json_object_set_new(plan->observations, "transcriber",
				    transcriber_run(transcriber, recordings));
	}
}
