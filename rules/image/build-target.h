/*
 * Determines what a Containerfile builds and which device it is meant to run on. The result is a
 * JSON object, called `image`:
 *
 *   image      {file, last, contents, engine, backend, device, inferred, other_target}, and:
 *   python     true if the engine uses PyTorch or ONNX Runtime, and not a build of ggml
 *   stages     the last stage and all the stages that it depends on
 *   switches   the options that choose a backend; see options.h
 *   targets    the options that list GPU architectures
 */
#pragma once

#include "rules/framework/stack.h"
#include "rules/image/options.h"

/* A Containerfile, with the context that it is checked in. */
struct build_file {
	const json_t *census;
	const struct intent *intent;
	const char *stage;	    /* Stage to build instead of the last, or NULL. */
	const struct binding *unit; /* Service that will run the image, or NULL. */
	/* True if the user named this file, so it is assumed to build the engine. */
	bool named;
	const json_t *requirements; /* As in probes/files/requirements.h. */
	const struct stack *stack;  /* Set by image_describe(). */
	const json_t *image;	    /* Result of image_describe(), for the rules. */
	const char *path;
};

/*
 * Returns a new `image` object for a parsed Containerfile. Its "backend" is null if the file has
 * nothing to do with an engine or a GPU.
 */
json_t *image_describe(json_t *parsed, struct build_file *file);

/*
 * Returns a pooled array of the stages that are needed to build `target`, ending with that stage. A
 * NULL `target` means the last stage. The array is empty if there is no such stage, or if the file
 * has a syntax error.
 */
json_t *image_stages(const json_t *parsed, const char *target);

/* Returns the build option that decides whether a backend is built, or NULL. */
const json_t *image_switch(const json_t *image, const char *backend);

/* True if the file names a known engine, or a build option that selects a backend. */
bool image_builds_engine(const json_t *image);

/*
 * Returns the CUDA release that compiles the engine, or NULL. Sets `ret_line` to the line that
 * provides that release.
 */
const char *image_build_cuda(const json_t *image, int64_t *ret_line);

/* Returns the first word in the image's stages that matches one of the globs, or NULL. */
const json_t *image_word(const json_t *image, const char *globs);
