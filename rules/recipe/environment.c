#include "rules/recipe/environment.h"

#include "lib/formats/requirement.h"
#include "rules/recipe/dependencies.h"

#define BRANCH_DOUBT "the installed build depends on a conditional in the Containerfile"

/* State used while one install is applied to an environment. */
struct change {
	struct environment *environment;
	const struct install *install;
	struct requirements all;
	bool conditional;
	const struct site *site;
};

struct environment environment_of_base(const char *base, const struct site *site)
{
	struct environment environment = { stack_of_name(base, site->profile, site->census) };
	const struct package *torch = &environment.stack.torch;

	environment.stack.env = pool_json(json_object());
	environment.stack.installed = pool_json(json_object());
	environment.torch = (struct wheel){ torch->version, torch->flavor, torch->flavor };
	environment.cuda_wheels = torch->name;
	if (torch->name) {
		j_set_str(environment.stack.installed, torch->name, torch->version);
		/* PyTorch's base images include these two packages. */
		j_set_null(environment.stack.installed, "torchaudio");
		j_set_null(environment.stack.installed, "torchvision");
	}
	return environment;
}

struct environment environment_copy(const struct environment *environment)
{
	struct environment copy = *environment;

	copy.stack.env = pool_json(json_copy(copy.stack.env));
	copy.stack.installed = pool_json(json_copy(copy.stack.installed));
	copy.stack.onnx_packages = pool_json(json_copy(copy.stack.onnx_packages));
	return copy;
}

void environment_import(struct environment *environment, const struct environment *other)
{
	struct stack *stack = &environment->stack;

	if (other->stack.torch.name) {
		stack->torch = other->stack.torch;
		environment->torch = other->torch;
		environment->tentative = other->tentative;
		environment->shadowed = false;
	}
	if (other->stack.onnx.name) {
		stack->onnx = other->stack.onnx;
		stack->onnx_packages = pool_json(json_copy(other->stack.onnx_packages));
	}
	if (other->stack.unread.doubt)
		stack->unread = other->stack.unread;
	json_object_update(stack->installed, other->stack.installed);
	environment->cuda_wheels |= other->cuda_wheels;
}

void environment_note_unread(struct environment *environment, struct requirement what)
{
	struct stack *stack = &environment->stack;

	stack->unread = (struct package){
		.doubt = text("%s could not be followed, and may install a different build",
			      what.name),
		.name = what.name,
		.file = what.file,
		.line = what.line
	};
	stack->torch.doubt = either(stack->torch.doubt, stack->unread.doubt);
	stack->onnx.doubt = either(stack->onnx.doubt, stack->unread.doubt);
}

/* How strongly a requirement determines the wheel. The finding points at the strongest. */
static int weight(const struct requirement *r)
{
	return 8 * (r->local || r->origin) + 4 * (requirement_pin(r) != NULL) +
	       2 * requirement_has_cap(r) + !r->needed_by;
}

/* Joins all the requirements and constraints on a package into one. */
static struct requirement combine(const struct change *c, const char *name)
{
	const struct requirements lists[] = { c->all, c->install->constraints };
	struct requirement all = *requirements_find(c->all, name);
	json_auto_t *specifiers = json_array();
	bool open = false, uncertain = false, needed = false;

	FOREACH_ROW(list, lists)
		FOREACH_ITEM(r, *list) {
			if (!streq(r->name, name) || (all.locked && list != lists))
				continue;
			j_add_once(specifiers, *r->specifiers ? r->specifiers : NULL);
			open |= r->open;
			uncertain |= r->uncertain && *r->specifiers;
			needed |= !r->uncertain && list == lists;
			if (weight(r) > weight(&all))
				all = *r;
		}
	all.specifiers = j_join(specifiers, ",");
	all.open = open;
	all.uncertain = uncertain || !needed;
	return all;
}

static bool is_named(const struct change *c, const char *name)
{
	FOREACH_ITEM(r, c->all)
		if (streq(r->name, name) && !r->needed_by)
			return true;
	return false;
}

/* pip upgrades only the packages that it is given, and uv their dependencies too. */
static bool is_upgraded(const struct change *c, const char *name)
{
	return j_has(c->install->upgraded, name) ||
	       (c->install->upgrades &&
		(c->install->installer == INSTALLER_UV || is_named(c, name)));
}

static bool is_reinstalled(const struct change *c, const struct requirement *wanted)
{
	return c->install->reinstalls || j_has(c->install->reinstalled, wanted->name) ||
	       c->install->syncs || wanted->origin || wanted->open;
}

static enum truth torch_satisfies(const struct environment *e, const struct requirement *wanted)
{
	if (!e->stack.torch.name || e->shadowed ||
	    (wanted->local && !streq(wanted->local, e->torch.local)))
		return TRUTH_NO;
	if (e->torch.release)
		return truth_of(requirement_allows(wanted->specifiers, e->torch.release));
	/* A release that is unknown is taken to be a recent one. */
	if (requirement_pin(wanted))
		return TRUTH_NO;
	return requirement_has_cap(wanted) ? TRUTH_MAYBE : TRUTH_YES;
}

static bool is_same_wheel(struct wheel a, struct wheel b)
{
	return streq(a.flavor, b.flavor) && !wheel_is_later(a, b) && !wheel_is_later(b, a);
}

/* True if a wheel is within the bounds that a row of the "requires" table puts on PyTorch. */
static bool suits_row(const json_t *row, struct wheel wheel)
{
	return wheel.release && j_count(row, "requires") > 0 &&
	       requirement_allows(j_at(j_get(row, "requires"), 0), wheel.release);
}

/*
 * Returns a package that may make the installer replace a PyTorch that satisfies all known bounds.
 * The installer may settle on a release of a companion such as torchaudio first, and then take the
 * PyTorch which that release requires.
 */
static const char *unsettled_companion(const struct change *c, struct wheel offered)
{
	const struct environment *e = c->environment;

	FOREACH_ITEM(r, c->all) {
		const json_t *row = r->locked ? NULL : dependencies_row(r);
		bool present = json_object_get(e->stack.installed, r->name);

		if (!j_true(row, "companion") || requirement_pin(r))
			continue;
		if (present && e->replaced)
			return r->name;
		if ((!present || is_upgraded(c, r->name) || requirement_has_cap(r)) &&
		    !(suits_row(row, e->torch) && suits_row(row, offered)) &&
		    !is_same_wheel(e->torch, offered))
			return r->name;
	}
	return NULL;
}

/*
 * Returns why the installed wheel may differ from the one the bounds and indexes select, or NULL.
 */
static const char *why_uncertain(const struct change *c, const struct requirement *wanted)
{
	const char *pin = requirement_pin(wanted);

	if (wanted->uncertain)
		return "its requirement depends on an environment marker that could not be evaluated";
	if (pin && !requirement_allows(wanted->specifiers, pin))
		return text("the requirements on %s conflict (%s), so the install will fail",
			    wanted->name, wanted->specifiers);
	return NULL;
}

/* Returns a package that pins PyTorch to a release that the tables do not list. */
static const char *unknown_pinner(const struct change *c)
{
	FOREACH_ITEM(r, c->all)
		if (!r->locked && !c->install->no_dependencies &&
		    j_true(dependencies_row(r), "pins_torch"))
			return r->name;
	return NULL;
}

/* Decides whether the installed PyTorch stays, given the wheel that the indexes offer. */
static enum truth torch_stays(const struct change *c, const struct requirement *wanted,
			      struct wheel offered)
{
	const struct environment *e = c->environment;
	enum truth stays = is_reinstalled(c, wanted) ? TRUTH_NO : torch_satisfies(e, wanted);
	bool uv = c->install->installer == INSTALLER_UV;

	if (stays == TRUTH_NO || (!is_upgraded(c, "torch") && !(uv && c->install->torch_index)))
		return stays;
	if (uv || !e->torch.release || !offered.flavor)
		return is_same_wheel(e->torch, offered) ? TRUTH_NO : TRUTH_MAYBE;
	return truth_of(!wheel_is_later(offered, e->torch));
}

static void keep_torch(const struct change *c, const struct requirement *wanted,
		       struct wheel offered)
{
	struct environment *e = c->environment;
	struct package *torch = &e->stack.torch;
	const char *companion = requirement_pin(wanted) ? NULL : unsettled_companion(c, offered);

	/* Whatever was installed before, a pin yields the same wheel if the flavor matches. */
	if (requirement_pin(wanted) && is_same_wheel(e->torch, offered) && !c->conditional &&
	    !streq(torch->doubt, BRANCH_DOUBT)) {
		torch->doubt = offered.doubt;
		torch->floating = e->tentative = false;
		torch->version = offered.release;
	} else if (e->tentative && !is_same_wheel(e->torch, offered)) {
		torch->doubt = BRANCH_DOUBT;
	} else if (companion) {
		torch->doubt = text("a later install of %s may replace it", companion);
	}
}

/* Returns why torchaudio may lead to a different PyTorch than the indexes offer, or NULL. */
static const char *why_torchaudio_decides(const struct change *c, const struct requirement *wanted,
					  struct wheel offered)
{
	const struct environment *e = c->environment;
	const struct requirement *audio = requirements_find(c->all, "torchaudio");

	if (!audio || audio->locked)
		return NULL;
	if (!requirement_pin(wanted) && json_object_get(e->stack.installed, audio->name) &&
	    !e->shadowed && (!e->stack.torch.name || e->replaced) && !is_upgraded(c, audio->name))
		return "the torchaudio that is already installed may require a different PyTorch";
	FOREACH_ITEM(r, c->all)
		if (streq(r->name, "torch") && r->needed_by != audio)
			return NULL;
	if (!requirement_pin(audio) && requirements_find(c->install->constraints, "torch"))
		return "the installer may choose a torchaudio release that does not require PyTorch";

	const json_t *row = dependencies_row(
		&(struct requirement){ audio->name, text("==%s", either(offered.release, "0")) });
	if (j_get(row, "requires") && j_count(row, "requires") == 0)
		return "that release of torchaudio does not require PyTorch";
	return NULL;
}

static void replace_torch(const struct change *c, const struct requirement *wanted,
			  struct wheel offered, enum truth stays)
{
	struct environment *e = c->environment;
	const struct package old = e->stack.torch;
	/* An index of one GPU flavor keeps that flavor, however many releases it gains. */
	bool floating = offered.newest && !offered.local;
	struct package new = { "torch",
			       offered.newest ? NULL : offered.release,
			       offered.flavor,
			       .floating = floating,
			       .doubt = either(offered.doubt,
					       why_torchaudio_decides(c, wanted, offered)),
			       .implied = wanted->needed_by && !is_named(c, "torch") &&
					  !startswith(wanted->needed_by->name, "torch"),
			       .file = wanted->file,
			       .line = wanted->line };

	if (old.name && c->conditional && !streq(old.flavor, new.flavor))
		new.doubt = BRANCH_DOUBT;
	else if (stays == TRUTH_MAYBE && !streq(old.flavor, new.flavor))
		new.doubt = "the installer may keep the PyTorch that was installed earlier";
	else if (!requirement_pin(wanted) && !is_reinstalled(c, wanted))
		new.doubt = either(new.doubt, e->stack.unread.doubt);
	e->replaced = json_object_get(e->stack.installed, "torchaudio") &&
		      !requirements_find(c->all, "torchaudio");
	e->stack.torch = new;
	e->torch = offered;
	e->tentative = c->conditional;
	e->shadowed = false;
	e->cuda_wheels |= !streq(new.flavor, "cpu");
}

static void install_torch(const struct change *c)
{
	const struct requirement wanted = combine(c, "torch");
	const struct wheel offered = index_choose_torch(c->install, &wanted, c->site);
	enum truth stays = torch_stays(c, &wanted, offered);
	struct package *torch = &c->environment->stack.torch;
	const char *pinner = requirement_pin(&wanted) ? NULL : unknown_pinner(c);

	if (stays == TRUTH_YES)
		keep_torch(c, &wanted, offered);
	else
		replace_torch(c, &wanted, offered, stays);
	if (pinner)
		torch->doubt = text("%s pins its own PyTorch release", pinner);
	torch->doubt = either(why_uncertain(c, &wanted), torch->doubt);
	j_set_str(c->environment->stack.installed, "torch", torch->doubt ? NULL : torch->version);
}

/*
 * Returns why the GPU build of ONNX Runtime may work although the CPU build is also installed, or
 * NULL. Both packages write the same files, so the one unpacked last is used.
 */
static const char *why_both_may_work(const struct change *c, const struct requirement *wanted)
{
	const struct requirement *cpu = requirements_find(c->all, "onnxruntime");

	if (!j_has(c->environment->stack.onnx_packages, "onnxruntime") ||
	    streq(wanted->name, "onnxruntime"))
		return NULL;
	if (!cpu)
		return text("%s is installed later, so its files may be the ones in use",
			    wanted->name);
	if (wanted->needed_by || wanted->locked)
		return "a dependency requires both ONNX Runtime packages, and it is unknown which one is unpacked last";
	return NULL;
}

static void install_onnx(const struct change *c, const char *name)
{
	struct stack *stack = &c->environment->stack;
	const struct requirement wanted = combine(c, name);
	const struct wheel offered = index_choose_onnx(c->install, &wanted, c->site);
	const char *present = json_string_value(json_object_get(stack->installed, name));
	struct package new = { name,
			       offered.newest ? NULL : offered.release,
			       offered.flavor,
			       .floating = streq(name, "onnxruntime-gpu") && offered.newest,
			       .implied = !is_named(c, name),
			       .file = wanted.file,
			       .line = wanted.line };

	if (j_has(stack->onnx_packages, name) && !is_reinstalled(c, &wanted) &&
	    !is_upgraded(c, name) &&
	    (present ? requirement_allows(wanted.specifiers, present) : !new.version))
		return;
	new.doubt = either(why_uncertain(c, &wanted), why_both_may_work(c, &wanted));
	if (c->conditional && stack->onnx.name && !streq(stack->onnx.flavor, new.flavor))
		new.doubt = BRANCH_DOUBT;
	else if (!requirement_pin(&wanted) || streq(name, "onnxruntime"))
		new.doubt = either(new.doubt, stack->unread.doubt);
	c->environment->cuda_wheels |= j_has(wanted.extras, "cuda");
	j_add_once(stack->onnx_packages, name);
	j_set_str(stack->installed, name, new.version);
	stack->onnx = new;
}

static void uninstall(struct environment *e, const char *name)
{
	json_t *packages = e->stack.onnx_packages;

	json_object_del(e->stack.installed, name);
	if (streq(name, "torch"))
		e->stack.torch = (struct package){ 0 };
	J_FOREACH_STR(package, packages)
		if (streq(package, name)) {
			json_array_remove(packages, J_INDEX(package));
			e->stack.onnx = (struct package){ 0 };
			break;
		}
}

/*
 * Removes the packages that a sync does not list. The base image's PyTorch stays, because it is in
 * another Python environment.
 */
static void prune(const struct change *c)
{
	struct environment *e = c->environment;
	json_auto_t *before = json_copy(e->stack.installed);
	const char *name;
	json_t *version;

	json_object_foreach(before, name, version)
		if (!requirements_find(c->all, name) &&
		    !(streq(name, "torch") && (e->shadowed || e->stack.torch.line == 0)))
			uninstall(e, name);
	e->stack.unread = (struct package){ 0 };
}

/* Records the version of a package other than PyTorch and ONNX Runtime. */
static void note_package(const struct change *c, const struct requirement *r)
{
	json_t *installed = c->environment->stack.installed;
	const char *present = json_string_value(json_object_get(installed, r->name));
	const char *pin = requirement_pin(r);

	if (pin && !r->uncertain && !c->conditional)
		j_set_str(installed, r->name, pin);
	else if (!present || !requirement_allows(r->specifiers, present) || is_upgraded(c, r->name))
		j_set_null(installed, r->name);
	c->environment->cuda_wheels |= startswith(r->name, "nvidia-") != NULL;
}

static void install_frameworks(const struct change *c)
{
	json_auto_t *names = json_array();

	if (requirements_find(c->all, "torch"))
		install_torch(c);
	/* Apply ONNX Runtime's CPU build first, so that a GPU build, if any, is the one checked. */
	if (requirements_find(c->all, "onnxruntime"))
		install_onnx(c, "onnxruntime");
	FOREACH_ITEM(r, c->all)
		if (is_framework(r->name) && !in_words("torch onnxruntime", r->name) &&
		    !j_has(names, r->name)) {
			j_add_str(names, r->name);
			install_onnx(c, r->name);
		}
}

void environment_apply(struct environment *e, const struct install *install, bool conditional,
		       const struct site *site)
{
	const struct change c = { e, install, dependencies_expand(install, e->stack.installed),
				  conditional || install->optional, site };

	if (install->removes) {
		FOREACH_ITEM(r, install->requirements)
			uninstall(e, r->name);
		return;
	}
	if (install->prunes && !c.conditional && !install->unread.name)
		prune(&c);
	install_frameworks(&c);
	/* Apply pins last, because a pin wins over other requirements on the same package. */
	for (int pinned = 0; pinned <= 1; pinned++)
		FOREACH_ITEM(r, c.all)
			if (!is_framework(r->name) && (requirement_pin(r) != NULL) == pinned)
				note_package(&c, r);
	if (!install->unread.name)
		return;

	const char *doubt = e->stack.torch.doubt;
	environment_note_unread(e, install->unread);
	/* An unreadable dependency cannot change a PyTorch release that the same install pins. */
	if (!install->options_unread && requirements_find(c.all, "torch")) {
		const struct requirement wanted = combine(&c, "torch");

		if (requirement_pin(&wanted) && !wanted.needed_by)
			e->stack.torch.doubt = doubt;
	}
}
