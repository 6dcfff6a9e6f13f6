/* Edits the instructions of a Containerfile. Lines are those of lib/formats/containerfile.h. */
#pragma once

#include "lib/edit/words.h"

/* The words of the instruction that a line belongs to. */
struct located_words instruction_words(struct patch *patch, const char *file, int64_t line);

/*
 * Adds an instruction below the one that a line belongs to, and below its heredoc if it has one.
 * The patch fails if the line is not in an instruction.
 */
void instruction_add_below(struct patch *patch, const char *file, int64_t line, const char *added);

/* Sets the image of a FROM. The patch fails if a variable goes into it. */
void instruction_set_base(struct patch *patch, const char *file, int64_t line, const char *old,
			  const char *base);
