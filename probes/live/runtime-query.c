#include "probes/live/runtime-query.h"

#include "lib/pool.h"
#include "probes/account-files.h"
#include "probes/runtime-client.h"

struct runtime_query {
	struct inspection how;
	const json_t *words;
	json_t *names;
	bool started;
	struct child *child;
	const char *problem; /* Why there is no child. */
};

static LIST(struct runtime_query) inquiries;

static bool is_same(const struct runtime_query *inquiry, const struct inspection *how,
		    const json_t *words)
{
	return streq(inquiry->how.runtime, how->runtime) &&
	       streq(either(inquiry->how.user, "root"), either(how->user, "root")) &&
	       json_equal(inquiry->words, words);
}

static struct runtime_query *find_or_queue(const struct inspection *how, const json_t *words,
					   const char *name)
{
	struct runtime_query *waiting = NULL;

	FOREACH_ITEM(inquiry, inquiries) {
		if (!is_same(inquiry, how, words))
			continue;
		if (!name || j_has(inquiry->names, name))
			return inquiry;
		waiting = inquiry->started ? waiting : inquiry;
	}
	if (!waiting) {
		waiting = POOL_NEW(struct runtime_query, *how, pool_json(json_deep_copy(words)),
				   pool_json(json_array()));
		LIST_APPEND(inquiries, waiting);
	}
	j_add_str(waiting->names, name);
	return waiting;
}

void runtime_query_queue(const struct inspection *how, const json_t *words, const char *name)
{
	find_or_queue(how, words, name);
}

static void start(struct runtime_query *inquiry)
{
	struct client client =
		client_for(inquiry->how.runtime, pool_json(account_describe(inquiry->how.user)));
	json_auto_t *words = json_deep_copy(inquiry->words);

	inquiry->started = true;
	/* A client prints its help without its daemon. */
	if (client.problem &&
	    !(client.program && streq(client.runtime, "docker") && j_has(words, "--help"))) {
		inquiry->problem = client.problem;
		return;
	}
	json_array_extend(words, inquiry->names);
	inquiry->child = client_start_briefly(
		&client, words,
		(struct child_spec){ .timeout = inquiry->how.timeout, .yields = true });
}

void runtime_query_start(void)
{
	FOREACH_ITEM(inquiry, inquiries)
		if (!inquiry->started)
			start(inquiry);
}

const struct child *runtime_query_wait(const struct inspection *how, const json_t *words,
				       const char *name, const char **ret_problem)
{
	struct runtime_query *inquiry = find_or_queue(how, words, name);

	runtime_query_start();
	*ret_problem = inquiry->child ? child_wait(inquiry->child) : inquiry->problem;
	return inquiry->child && inquiry->child->end == CHILD_EXITED ? inquiry->child : NULL;
}

void runtime_query_forget(void)
{
	inquiries = (__typeof__(inquiries)){ 0 };
}
