/* What an image or a venv holds that computes on a device, from whichever evidence. All is pooled.
 */
#pragma once

#include "rules/container/binding.h"

/* One framework, as it is installed. */
struct package {
	const char *name;    /* NULL when there is none. */
	const char *version; /* NULL when nothing pins it. */
	/*
	 * What it was built for: a wheel's "cu128", "rocm6.4", "xpu" or "cpu"; "cu12" for a major;
	 * or only "cuda", "rocm" or "vulkan". NULL when that is unknown.
	 */
	const char *flavor;
	const json_t *targets; /* As its own files list them; NULL to ask the tables. */
	bool floating;	       /* Its flavor is that of whatever release is newest. */
	bool implied;	       /* Another package pulls it in. */
	const char *doubt;     /* Why something else may be installed in its place. */
	const char *file;
	int64_t line;
	bool from_tag;	 /* It is only known from a table of what an image's tag held. */
	bool lacks_cuda; /* It could use a GPU, but the image has none of CUDA's libraries. */
};

/* An install of a release of PyTorch for a Python that it has no wheel for. */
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
	const char *source; /* That evidence, in words that follow "from". */
	/* The name and place of the last install that could not be followed, if there is one. */
	struct package unread;
	struct package torch, onnx, ggml;
	struct missing_wheel without_wheel;
	json_t *onnx_packages; /* All that write ONNX Runtime's one directory. */
	json_t *installed; /* The version of each known package by name, or null if nothing pins it.
			    */
	/* Those of its base. With `libraries_known`, it gets no others from anywhere. */
	const char *cuda, *cudnn;
	bool libraries_known;
	json_t *env;	      /* By name. */
	const json_t *seen;   /* What a probe saw, as in probes/files/python.h; or NULL. */
	const json_t *census; /* Of the host that the image's name was looked up for; or NULL. */
	bool minimal_base;    /* Its base is NVIDIA's "base" flavor, which has no cuBLAS. */
	/* Why the table's row for its tag is not trusted, and whether `cuda` is from that row. */
	const char *outdated;
	bool cuda_from_tag;
};

/* Where it is to run. */
struct site {
	const json_t *census, *device;
	const json_t *profile;	       /* May be NULL. */
	const struct binding *binding; /* May be NULL. */
};

/* From an image's name and tag alone. Nothing is set for one that is not known. */
struct stack stack_of_name(const char *image, const json_t *profile, const json_t *census);

/* Corrects that by the environment variables of the pulled image, as in probes/live/store.h. */
void stack_add_image(struct stack *stack, const json_t *image);

/* From what probes/files/image.h or python.h observed. */
struct stack stack_of_probe(const json_t *observation, enum evidence evidence);

/*
 * From the stages of a Containerfile, in order. `files` has the text of the requirements and
 * pyproject files beside it, by path.
 */
struct stack stack_of_recipe(const json_t *stages, const json_t *last_base, const json_t *files,
			     const struct site *site);

bool stack_has_python(const struct stack *stack);

/* The framework that the engine computes with, or NULL. */
const struct package *stack_engine_package(const struct stack *stack, const json_t *profile);

/* What the probe read of a package's files, and what became of its kernel; or NULL. */
const json_t *stack_files(const struct stack *stack, const struct package *package);
const json_t *stack_kernel(const struct stack *stack, const struct package *package);

/* A variable as the container sets it, or else as the image does; or NULL. */
const char *stack_variable(const struct stack *stack, const struct site *site, const char *name);

/* "torch==2.8.0+cu128", in which the version and the flavor may each be left out. */
struct package package_parse(const char *holds);

/* "PyTorch 2.8.0 (cu128)" */
const char *package_title(const struct package *package);

/* The backend that its flavor is for: "cuda", "hip", "vulkan", "xpu" or "cpu"; else NULL. */
const char *package_backend(const struct package *package);

/* The CUDA release, such as "12.8" or "12", that it is built with; else NULL. */
const char *package_cuda(const struct package *package);
