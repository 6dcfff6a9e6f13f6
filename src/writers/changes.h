/* Prints which files and options a run of generate changes. */
#pragma once

#include "src/options.h"
#include "src/writers/directory.h"

/*
 * A document is {directory, changed, written, files[] {name, state}, options[], not_carried[]}, and
 * "heading" and "diff" for the text. See tts-preflight-generate(1).
 */
void changes_print(FILE *f, const json_t *document, const struct request *request);

void changes_print_not_carried(FILE *f, const json_t *not_carried);

/*
 * Returns a unified diff from the directory to the prepared files, with secrets hidden. Exits on
 * failure.
 */
const char *changes_diff(const struct generated_files *files, const json_t *states);
