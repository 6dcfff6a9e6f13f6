#include "lib/formats/shell/flow.h"

#include <fnmatch.h>

#include "lib/number.h"
#include "lib/pool.h"

/* Programs that are run for their exit status, which cannot be predicted from the script. */
#define QUERIES "grep egrep which type command hash"

static const struct flow_list new_list = { .runs = TRUTH_YES, .succeeded = TRUTH_YES };

static const char *word_at(const json_t *words, size_t index)
{
	return j_str(json_array_get(words, index), "value");
}

static bool is_open(const json_t *words, size_t index)
{
	return j_true(json_array_get(words, index), "open");
}

static enum truth compare(const char *a, const char *relation, const char *b, bool patterns)
{
	int64_t x = parse_number(a, 10), y = parse_number(b, 10);

	if (in_words("= == !=", relation))
		return truth_of((patterns ? fnmatch(b, a, 0) == 0 : streq(a, b)) ==
				(*relation == '='));
	if (x < 0 || y < 0 || !in_words("-eq -ne -lt -le -gt -ge", relation))
		return TRUTH_MAYBE;
	return truth_of(in_words(x < y ? "-ne -lt -le" :
				 x > y ? "-ne -gt -ge" :
					 "-eq -le -ge",
				 relation));
}

/* Evaluates the arguments of test(1) from `first` up to `end`. */
static enum truth evaluate_test(const json_t *words, size_t first, size_t end, bool patterns)
{
	bool negated = first + 1 < end && streq(word_at(words, first), "!");
	enum truth result = TRUTH_MAYBE;

	first += negated;
	for (size_t i = first; i < end; i++)
		if (is_open(words, i))
			return TRUTH_MAYBE;

	const char *a = word_at(words, first), *b = word_at(words, first + 1);
	if (end == first + 1)
		result = truth_of(*a);
	else if (end == first + 2 && in_words("-n -z", a))
		result = truth_of(streq(a, "-n") == (*b != '\0'));
	else if (end == first + 3)
		result = compare(a, b, word_at(words, first + 2), patterns);
	return negated ? truth_not(result) : result;
}

/* Evaluates a test command whose conditions may be joined by -a and -o. -a binds more tightly. */
static enum truth evaluate_tests(const json_t *words, size_t first)
{
	const char *program = word_at(words, first++);
	size_t end = json_array_size(words);
	enum truth any = TRUTH_NO, all = TRUTH_YES;

	if (*program == '[' && !in_words("] ]]", word_at(words, --end)))
		return TRUTH_MAYBE;
	for (size_t i = first; i <= end; i++) {
		if (i < end && !in_words("-a -o", word_at(words, i)))
			continue;
		all = truth_and(all, evaluate_test(words, first, i, streq(program, "[[")));
		first = i + 1;
		if (i == end || streq(word_at(words, i), "-o")) {
			any = truth_or(any, all);
			all = TRUTH_YES;
		}
	}
	return any;
}

static struct flow_block *current(struct flow *flow)
{
	return &flow->blocks[flow->depth];
}

static enum truth reach(struct flow *flow)
{
	const struct flow_block *block = current(flow);

	return flow->lost ? TRUTH_MAYBE :
			    truth_and(truth_and(block->entered, block->branch), block->list.runs);
}

static void note_status(struct flow_list *list, enum truth status)
{
	if (list->joiner == '&')
		status = truth_and(list->succeeded, status);
	else if (list->joiner == '|')
		status = truth_or(list->succeeded, status);
	list->succeeded = status;
	list->unfinished = false;
}

static void open_block(struct flow *flow, enum truth branch, bool in_condition)
{
	struct flow_block block = { reach(flow), branch, TRUTH_NO, in_condition, .list = new_list };

	if (flow->depth + 1 == FLOW_DEPTH_MAX)
		flow->lost = true;
	else
		flow->blocks[++flow->depth] = block;
}

static void close_block(struct flow *flow, enum truth status)
{
	if (flow->depth > 0)
		flow->depth--;
	note_status(&current(flow)->list, status);
}

static void begin_branch(struct flow_block *block, enum truth condition)
{
	block->branch = truth_and(truth_not(block->taken), condition);
	block->taken = truth_or(block->taken, condition);
	block->in_condition = block->in_pattern = false;
	block->list = new_list;
}

/*
 * Updates the flow for a shell keyword. Returns true if `word` is a keyword that a command may
 * follow.
 */
static bool follow_keyword(struct flow *flow, const char *word)
{
	struct flow_block *block = current(flow);

	if (streq(word, "if")) {
		open_block(flow, TRUTH_YES, true);
	} else if (streq(word, "then")) {
		begin_branch(block, block->list.succeeded);
	} else if (streq(word, "else")) {
		begin_branch(block, TRUTH_YES);
	} else if (streq(word, "elif")) {
		block->branch = truth_not(block->taken);
		block->in_condition = true;
	} else if (in_words("while until", word)) {
		open_block(flow, TRUTH_MAYBE, false);
		current(flow)->is_loop = true;
	} else if (streq(word, "{")) {
		open_block(flow, TRUTH_YES, block->in_condition);
	} else if (streq(word, "}")) {
		close_block(flow, block->list.succeeded);
	} else if (in_words("fi done esac", word)) {
		close_block(flow, TRUTH_YES);
	} else {
		return streq(word, "do");
	}
	return true;
}

/*
 * Handles one pattern of a "case" branch. While the branch's patterns are read, `list.succeeded`
 * records whether any has matched.
 */
static void follow_pattern(struct flow_block *block, const json_t *words, size_t index,
			   const char *separator)
{
	const char *pattern = word_at(words, index);
	enum truth matches = TRUTH_NO;

	if (pattern)
		matches = block->subject && !is_open(words, index) ?
				  truth_of(fnmatch(pattern, block->subject, 0) == 0) :
				  truth_or(TRUTH_MAYBE, truth_of(streq(pattern, "*")));
	block->list.succeeded = truth_or(block->list.succeeded, matches);
	if (streq(separator, ")"))
		begin_branch(block, block->list.succeeded);
}

static void expect_pattern(struct flow_block *block)
{
	block->in_pattern = true;
	block->list.succeeded = TRUTH_NO;
}

/*
 * Handles "continue", which skips the rest of the innermost loop's current iteration, and "break"
 * (`all_iterations`), which skips the remaining iterations too.
 */
static void leave_loop(struct flow *flow, bool all_iterations)
{
	enum truth goes_on = truth_not(reach(flow));
	struct flow_block *block = current(flow);

	for (; block > flow->blocks && !block->is_loop; block--)
		block->entered = truth_and(block->entered, goes_on);
	block->branch = truth_and(block->branch, goes_on);
	if (all_iterations)
		block->entered = truth_and(block->entered, goes_on);
}

static void follow_command(struct flow *flow, const json_t *words, size_t first)
{
	struct flow_block *block = current(flow);
	bool negated = streq(word_at(words, first), "!");
	const char *program = word_at(words, first += negated);
	enum truth status = TRUTH_YES;

	if (in_words("test [ [[", program)) {
		status = evaluate_tests(words, first);
		block->list.has_test = true;
	} else if (in_words("true false", program)) {
		status = truth_of(streq(program, "true"));
		block->list.has_test = true;
	} else if (block->in_condition || negated || in_words(QUERIES, program)) {
		status = TRUTH_MAYBE;
	}
	/*
	 * Only "exit 0" makes later commands unreachable. A failing exit would abort the build, so
	 * it is assumed not to run.
	 */
	if (streq(program, "exit") && streq(either(word_at(words, first + 1), "0"), "0")) {
		enum truth goes_on = truth_not(reach(flow));

		for (size_t i = 0; i <= flow->depth; i++)
			flow->blocks[i].entered = truth_and(flow->blocks[i].entered, goes_on);
	}
	note_status(&block->list, negated ? truth_not(status) : status);
	if (in_words("break continue", program)) {
		leave_loop(flow, streq(program, "break"));
		flow->lost |= word_at(words, first + 1) != NULL;
	}
	if (streq(program, "for")) {
		open_block(flow, TRUTH_YES, false);
		current(flow)->is_loop = true;
	}
}

static void follow_separator(struct flow *flow, const char *separator)
{
	struct flow_block *block = current(flow);
	struct flow_list *list = &block->list;

	if (streq(separator, "(")) {
		open_block(flow, TRUTH_YES, block->in_condition);
	} else if (streq(separator, ")")) {
		close_block(flow, list->succeeded);
	} else if (streq(separator, ";;")) {
		expect_pattern(block);
	} else if (streq(separator, "&&")) {
		*list = (struct flow_list){ list->succeeded, list->succeeded, '&', list->has_test,
					    true };
	} else if (streq(separator, "||")) {
		/*
		 * In "TEST && a || b", b is the else branch. Without a test, b is a fallback that
		 * may or may not run.
		 */
		*list = (struct flow_list){ list->has_test ? truth_not(list->succeeded) :
							     TRUTH_MAYBE,
					    list->succeeded, '|', list->has_test, true };
	} else if (!streq(separator, "|") && !list->unfinished) {
		*list = (struct flow_list){ TRUTH_YES, list->succeeded };
	}
}

struct flow flow_begin(void)
{
	return (struct flow){ .blocks = { { TRUTH_YES, TRUTH_YES, .list = new_list } } };
}

struct flow_loop *flow_loop(struct flow *flow)
{
	return &current(flow)->loop;
}

bool flow_in_loop(const struct flow *flow)
{
	for (size_t i = 0; i <= flow->depth; i++)
		if (flow->blocks[i].loop.words)
			return true;
	return false;
}

const json_t *flow_next_iteration(struct flow *flow)
{
	struct flow_block *block = current(flow);
	const json_t *word = json_array_get(block->loop.words, block->loop.rounds++);

	if (!block->loop.words || block->entered == TRUTH_NO)
		return NULL;
	block->branch = truth_of(word);
	return word;
}

enum truth flow_next(struct flow *flow, const json_t *words, const char *separator)
{
	size_t first = 0;

	if (current(flow)->in_pattern && !streq(word_at(words, 0), "esac")) {
		follow_pattern(current(flow), words, streq(word_at(words, 0), "in"), separator);
		return TRUTH_NO;
	}
	while (follow_keyword(flow, word_at(words, first)))
		first++;
	if (streq(word_at(words, first), "case")) {
		open_block(flow, TRUTH_YES, false);
		current(flow)->subject =
			is_open(words, first + 1) ? NULL : pool_string(word_at(words, first + 1));
		expect_pattern(current(flow));
		follow_pattern(current(flow), words, first + 3, separator);
		return TRUTH_NO;
	}

	enum truth runs = reach(flow);
	if (word_at(words, first))
		follow_command(flow, words, first);
	follow_separator(flow, separator);
	return runs;
}
