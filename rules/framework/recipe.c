/* What the installs of a Containerfile leave behind, one after the other. */
#include "lib/formats/script.h"
#include "rules/framework/install.h"
#include "rules/framework/wheels.h"
#include "rules/image/stage.h"

struct builder {
	struct stack stack;
	const struct site *site;
	struct recipe_files files;
	bool conditional;   /* The step that is being read may not run. */
	bool cuda_wheels;   /* Some package has brought CUDA's libraries along. */
	const char *unseen; /* Something that may install anything. */
};

/* pip takes the highest version of all its indexes, and of equal ones that with a flavor. */
static const char *flavor_from_indexes(const struct builder *b, const struct install *install,
				       struct package *package)
{
	const char *newest = j_str(framework_facts("newest"), "torch");
	struct package extra = { "torch", either(package->version, newest), install->extra_index };

	if (install->index || install->other_index)
		return install->index;
	if (extra.flavor &&
	    (package->version || in_words("cpu xpu", extra.flavor) || wheel_of(b->site, &extra)))
		return extra.flavor;
	package->floating = !package->version;
	return j_str(default_wheel(b->site->census, "torch", package->version), "flavor");
}

static bool is_same_release(const char *a, const char *b)
{
	return streq(a, b) || streq(a, cuda_release(b));
}

static void replace(struct builder *b, struct package *old, struct package new)
{
	if (b->conditional && old->name && !streq(old->flavor, new.flavor))
		new.doubt = "which install runs depends on a branch";
	*old = new;
}

static void install_torch(struct builder *b, const struct install *install,
			  const struct requirement *r)
{
	struct package *old = &b->stack.torch;
	bool own = streq(r->name, "torch");
	struct package new = { "torch", own || streq(r->name, "torchaudio") ? r->version : NULL,
			       .implied = !in_globs("torch*", r->name), .file = r->file,
			       .line = r->line };
	bool satisfied = old->name &&
			 (!new.version || is_same_release(new.version, old->version)) &&
			 (!r->flavor || streq(r->flavor, old->flavor));

	if (satisfied && !(own && (install->replaces || (b->conditional && old->line > 0))))
		return;
	new.flavor = r->open ? NULL : either(r->flavor, flavor_from_indexes(b, install, &new));
	new.floating &= !r->flavor;
	replace(b, old, new);
	b->cuda_wheels |= !streq(new.flavor, "cpu");
}

static void install_onnx(struct builder *b, const struct install *install,
			 const struct requirement *r, const char *name)
{
	bool own = streq(name, r->name);
	struct package new = { name, own ? r->version : NULL, .implied = !own, .file = r->file,
			       .line = r->line };

	if (j_has(b->stack.onnx_packages, name) && !new.version)
		return;
	new.flavor = onnx_flavor(b->site->census, &new);
	if (streq(name, "onnxruntime-gpu") && (r->open || install->other_index))
		new.flavor = "cuda";
	else if (r->open)
		new.flavor = NULL;
	new.floating = streq(name, "onnxruntime-gpu") && !new.version;
	b->cuda_wheels |= r->with_libraries;
	j_add_once(b->stack.onnx_packages, name);
	replace(b, &b->stack.onnx, new);
}

static void uninstall(struct builder *b, const char *name)
{
	json_t *packages = b->stack.onnx_packages;

	if (streq(name, "torch"))
		b->stack.torch = (struct package){ 0 };
	J_FOREACH_STR(package, packages)
		if (streq(package, name)) {
			json_array_remove(packages, J_INDEX(package));
			b->stack.onnx = (struct package){ 0 };
			break;
		}
}

static bool pulls_in(const struct requirement *r, const char *framework)
{
	return in_words(j_str(framework_facts("pulled_in"), framework), r->name);
}

/* What an install names comes first, since that satisfies the packages that depend on it. */
static void apply(struct builder *b, const struct install *install)
{
	FOREACH_ITEM(r, install->requirements) {
		if (install->removes)
			uninstall(b, r->name);
		else if (streq(r->name, "torch"))
			install_torch(b, install, r);
		else if (json_object_get(framework_facts("onnx_packages"), r->name))
			install_onnx(b, install, r, r->name);
		b->cuda_wheels |= startswith(r->name, "nvidia-") != NULL;
	}
	FOREACH_ITEM(r, install->requirements) {
		if (install->removes || install->no_dependencies)
			break;
		if (pulls_in(r, "torch"))
			install_torch(b, install, r);
		if (pulls_in(r, "onnxruntime"))
			install_onnx(b, install, r, "onnxruntime");
	}
	if (install->unread)
		b->unseen = text("%s was not read, and may install another", install->unread);
}

static void note_copy(struct builder *b, const json_t *step)
{
	size_t n = j_count(step, "words");
	const char *source = j_str(json_array_get(j_get(step, "words"), n - 2), "value");
	const char *target = j_str(json_array_get(j_get(step, "words"), n - 1), "value");

	if (endswith(source, ".txt"))
		j_set_str(b->files.renamed, path_name(endswith(target, ".txt") ? target : source),
			  source);
}

static void read_step(struct builder *b, const json_t *step)
{
	json_auto_t *env = json_copy(b->stack.env);

	if (j_is(step, "instruction", "COPY"))
		note_copy(b, step);
	if (j_is(step, "instruction", "ENV"))
		J_FOREACH(word, j_get(step, "assignments"))
			script_assign(b->stack.env, word);
	if (!j_is(step, "instruction", "RUN"))
		return;
	J_FOREACH(word, j_get(step, "assignments"))
		script_assign(env, word);

	const struct install *install = install_of_step(step, env, &b->files, b->site->census);
	b->conditional = j_true(step, "conditional");
	if (install)
		apply(b, install);
	else if (step_word(step, "*cudnn*,cuda-*,*cublas*"))
		b->cuda_wheels = true;
	else if (step_is_opaque(step) && step_word(step, "*install*,*setup*"))
		b->unseen = text("line %s may install another", j_show(step, "line"));
}

struct stack stack_of_recipe(const json_t *stages, const json_t *last_base, const json_t *files,
			     const struct site *site)
{
	const char *base = j_str(last_base, "base");
	struct builder b = { stack_of_name(base, site->profile, site->census),
			     site,
			     { files, pool_json(json_object()) } };
	struct package *packages[] = { &b.stack.torch, &b.stack.onnx, &b.stack.ggml };

	b.stack.evidence = FROM_RECIPE;
	b.stack.source = "the Containerfile";
	b.stack.env = pool_json(json_object());
	b.cuda_wheels = b.stack.torch.name;
	J_FOREACH(stage, stages)
		J_FOREACH(step, j_get(stage, "steps"))
			read_step(&b, step);
	FOREACH_ROW(package, packages) {
		(*package)->line = (*package)->line ?: j_int(last_base, "line");
		/* A requirement for a framework rarely moves one that was pinned. */
		if ((*package)->implied || (*package)->floating)
			(*package)->doubt = either((*package)->doubt, b.unseen);
	}
	b.stack.libraries_known =
		!b.cuda_wheels && !b.unseen && base && is_plain_base(image_short_name(base));
	return b.stack;
}
