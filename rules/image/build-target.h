/*
 * What a Containerfile builds, and what it is meant to run on.
 *
 *   image      {file, last, contents, engine, backend, device, inferred, other_target}, and:
 *   python     whether PyTorch or ONNX Runtime, and no build of ggml, is what computes in it
 *   stages     those that the last one is made from, itself included
 *   switches   the options that choose a backend; see options.h
 *   targets    the options that list GPU architectures
 */
#pragma once

#include "rules/framework/stack.h"
#include "rules/image/options.h"

/* A Containerfile, and what is known of it from elsewhere. */
struct build_file {
	const json_t *census;
	const struct intent *intent;
	const char *stage;	    /* The one to build in place of the last, or NULL. */
	const struct binding *unit; /* The unit that will run the image, or NULL. */
	bool named;		    /* The user means this very file, so it is the engine's. */
	const json_t *requirements; /* As in probes/files/requirements.h. */
	const struct stack *stack;  /* image_describe() sets it. */
	const json_t *image;	    /* From image_describe(), for the rules. */
	const char *path;
};

/* A new image, for a parsed file. Its "backend" is null when it is for no engine or GPU. */
json_t *image_describe(json_t *parsed, struct build_file *file);

/*
 * A pooled array of the stages that building `target` needs, which ends with that stage. NULL
 * stands for the last stage. The array is empty if there is no such stage, or if the file has a
 * fault.
 */
json_t *image_stages(const json_t *parsed, const char *target);

/* The switch that decides whether a backend is built, or NULL. */
const json_t *image_switch(const json_t *image, const char *backend);

/* Whether the file names a known engine, or a switch of one. */
bool image_builds_engine(const json_t *image);

/* The CUDA release that compiles the engine, and the line that brings it; or NULL. */
const char *image_build_cuda(const json_t *image, int64_t *ret_line);

/* The first word, in any of its stages, that one of the globs matches; or NULL. */
const json_t *image_word(const json_t *image, const char *globs);
