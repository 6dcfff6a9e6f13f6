/* Edits the instructions of a Containerfile. Line numbers come from lib/formats/containerfile.h. */
#pragma once

#include "lib/edit/words.h"

/* Returns the words of the instruction that contains `line`. */
struct located_words instruction_words(struct patch *patch, const char *file, int64_t line);

/*
 * Adds an instruction after the one that contains `line`, and after that instruction's heredoc if
 * it has one. The patch fails if `line` is not in an instruction.
 */
void instruction_add_below(struct patch *patch, const char *file, int64_t line, const char *added);

/* Replaces the image of a FROM instruction. The patch fails if the image uses a variable. */
void instruction_set_base(struct patch *patch, const char *file, int64_t line, const char *old,
			  const char *base);
