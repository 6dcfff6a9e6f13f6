/*
 * Usage: listen TEXT FILE [TEXT FILE]...
 *
 * Checks the WAV files in the same way as verify.speech checks the clips of one run, and prints the
 * results as JSON.
 */
#include "lib/audio/audio.h"
#include "rules/checks/verify/clip.h"

static const char *measure_file(const char *path, json_t *clip)
{
	_cleanup_fclose_ FILE *f = fopen(path, "re");
	long size = f && fseek(f, 0, SEEK_END) == 0 ? ftell(f) : -1;

	if (size < 0 || fseek(f, 0, SEEK_SET) != 0)
		die("%s: %m", path);

	_cleanup_free_ char *data = must(malloc((size_t)size + 1));
	return audio_measure(data, fread(data, 1, (size_t)size, f), clip);
}

int main(int argc, char **argv)
{
	json_auto_t *clips = json_array();
	const char *missing = audio_load();

	if (argc < 3 || argc % 2 == 0)
		die("usage: listen TEXT FILE [TEXT FILE]...");
	if (missing)
		die("%s", missing);
	for (int i = 1; i < argc; i += 2) {
		json_t *clip = j_add_object(clips);

		j_set_str(clip, "text", argv[i]);
		j_set_str(clip, "error", measure_file(argv[i + 1], clip));
	}
	judge_clips(clips, NULL);
	j_print(stdout, clips);
	return EXIT_SUCCESS;
}
