/*
 * A stack is the set of compute frameworks (PyTorch, ONNX Runtime, CTranslate2, ggml) in an image
 * or a venv. It is derived from the image's name, its Containerfile or a probe. All memory is
 * pooled.
 */
#pragma once

#include "rules/container/binding.h"

/* One installed framework. */
struct package {
	const char *name;    /* NULL if the framework is not installed. */
	const char *version; /* NULL if the version is not pinned. */
	/*
	 * Hardware that the package was built for: a wheel's "cu128", "rocm6.4", "xpu" or "cpu";
	 * "cu12" if only the major version is known; or just "cuda", "rocm" or "vulkan". NULL if
	 * unknown.
	 */
	const char *flavor;
	/* GPU architectures from the package's files; NULL to use the tables. */
	const json_t *targets;
	bool floating;	   /* True if `flavor` is assumed from the newest release. */
	bool implied;	   /* True if installed only as a dependency. */
	const char *doubt; /* Reason why another build may be installed instead, or NULL. */
	const char *file;
	int64_t line;
	bool from_tag;	 /* True if known only from a table of image tags. */
	bool lacks_cuda; /* True if GPU-capable, but the image has no CUDA libraries. */
};

/* An attempt to install a PyTorch release for a Python version that it has no wheel for. */
struct missing_wheel {
	const char *version, *python; /* Both are NULL if there is no such install. */
	int64_t line;
};

enum evidence {
	FROM_NAME,
	FROM_RECIPE,
	FROM_IMAGE,
	FROM_VENV,
};

struct stack {
	enum evidence evidence;
	const char *source; /* The evidence in a message, in words that follow "from". */
	/* Name, file and line of the last install that could not be analyzed, if any. */
	struct package unread;
	struct package torch, onnx, ggml;
	struct missing_wheel without_wheel;
	json_t *onnx_packages; /* Installed packages that share ONNX Runtime's directory. */
	/* Maps each known package to its version, or to null if the version is not pinned. */
	json_t *installed;
	/*
	 * CUDA and cuDNN versions of the base image. If `libraries_known` is true, the image gets
	 * no CUDA libraries from anywhere else.
	 */
	const char *cuda, *cudnn;
	bool libraries_known;
	json_t *env;	      /* Environment variables of the image, by name. */
	const json_t *seen;   /* Probe results, as in probes/files/python.h, or NULL. */
	const json_t *census; /* Census that the image's name was looked up with, or NULL. */
	bool minimal_base;    /* True for NVIDIA's "base" images, which have no cuBLAS. */
	/* Reason why the table row for the image's tag is not trusted, or NULL. */
	const char *outdated;
	bool cuda_from_tag; /* True if `cuda` comes from that table row. */
};

/* The host, device, engine and container that a stack is checked against. */
struct site {
	const json_t *census, *device;
	const json_t *profile;	       /* May be NULL. */
	const struct binding *binding; /* May be NULL. */
};

/* Derives a stack from an image's name and tag alone. It is empty for an unknown image. */
struct stack stack_of_name(const char *image, const json_t *profile, const json_t *census);

/*
 * Corrects a stack from stack_of_name() with the environment variables of the pulled image. `image`
 * is as in probes/live/store.h.
 */
void stack_add_image(struct stack *stack, const json_t *image);

/* Derives a stack from the results of probes/files/image.h or probes/files/python.h. */
struct stack stack_of_probe(const json_t *observation, enum evidence evidence);

/*
 * Derives a stack from the stages of a Containerfile, in order. `files` maps the paths of the
 * requirements and pyproject files in the build context to their text.
 */
struct stack stack_of_recipe(const json_t *stages, const json_t *last_base, const json_t *files,
			     const struct site *site);

bool stack_has_python(const struct stack *stack);

/* Returns the framework that the engine uses, or NULL. */
const struct package *stack_engine_package(const struct stack *stack, const json_t *profile);

/*
 * Return what the probe read from a package's files, and the result of the package's test kernel.
 * Both return NULL if the probe has no such result.
 */
const json_t *stack_files(const struct stack *stack, const struct package *package);
const json_t *stack_kernel(const struct stack *stack, const struct package *package);

/*
 * Returns the value of an environment variable as set by the container or else by the image, or
 * NULL.
 */
const char *stack_variable(const struct stack *stack, const struct site *site, const char *name);

/* Parses a string such as "torch==2.8.0+cu128". The version and the flavor are optional. */
struct package package_parse(const char *holds);

/* Returns the package's name for messages, such as "PyTorch 2.8.0 (cu128)". */
const char *package_title(const struct package *package);

/*
 * Returns the backend for the package's flavor: "cuda", "hip", "vulkan", "xpu" or "cpu". Returns
 * NULL if the flavor is unknown.
 */
const char *package_backend(const struct package *package);

/* Returns the CUDA version that the package was built with, such as "12.8" or "12", or NULL. */
const char *package_cuda(const struct package *package);
