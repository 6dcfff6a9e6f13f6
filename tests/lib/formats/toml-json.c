/* Prints each parsed TOML file as one line of JSON, for test_toml.py. */
#include "lib/file.h"
#include "lib/formats/toml.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		_cleanup_free_ char *content = must(read_file(argv[i], MIB));
		struct toml_error error;
		json_auto_t *document = toml_parse(content, &error);

		json_dumpf(document ?: json_null(), stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
		putchar('\n');
	}
	return 0;
}
