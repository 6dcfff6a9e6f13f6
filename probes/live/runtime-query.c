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
	const char *problem; /* Why the client could not be started. */
};

static LIST(struct runtime_query) queries;

static bool is_same(const struct runtime_query *query, const struct inspection *how,
		    const json_t *words)
{
	return streq(query->how.runtime, how->runtime) &&
	       streq(either(query->how.user, "root"), either(how->user, "root")) &&
	       json_equal(query->words, words);
}

static struct runtime_query *find_or_queue(const struct inspection *how, const json_t *words,
					   const char *name)
{
	struct runtime_query *waiting = NULL;

	FOREACH_ITEM(query, queries) {
		if (!is_same(query, how, words))
			continue;
		if (!name || j_has(query->names, name))
			return query;
		waiting = query->started ? waiting : query;
	}
	if (!waiting) {
		waiting = POOL_NEW(struct runtime_query, *how, pool_json(json_deep_copy(words)),
				   pool_json(json_array()));
		LIST_APPEND(queries, waiting);
	}
	j_add_str(waiting->names, name);
	return waiting;
}

void runtime_query_queue(const struct inspection *how, const json_t *words, const char *name)
{
	find_or_queue(how, words, name);
}

static void start(struct runtime_query *query)
{
	struct client client =
		client_for(query->how.runtime, pool_json(account_describe(query->how.user)));
	json_auto_t *words = json_deep_copy(query->words);

	query->started = true;
	/* Docker's client can print its help even if the daemon is unavailable. */
	if (client.problem &&
	    !(client.program && streq(client.runtime, "docker") && j_has(words, "--help"))) {
		query->problem = client.problem;
		return;
	}
	json_array_extend(words, query->names);
	query->child = client_start_batch(
		&client, words,
		(struct child_spec){ .timeout = query->how.timeout, .yields = true });
}

void runtime_query_start(void)
{
	FOREACH_ITEM(query, queries)
		if (!query->started)
			start(query);
}

const struct child *runtime_query_wait(const struct inspection *how, const json_t *words,
				       const char *name, const char **ret_problem)
{
	struct runtime_query *query = find_or_queue(how, words, name);

	runtime_query_start();
	*ret_problem = query->child ? child_wait(query->child) : query->problem;
	return query->child && query->child->end == CHILD_EXITED ? query->child : NULL;
}

void runtime_query_forget(void)
{
	queries = (__typeof__(queries)){ 0 };
}
