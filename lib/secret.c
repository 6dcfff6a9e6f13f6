#include "lib/secret.h"

#include <ctype.h>

#include "lib/embedded.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ALPHANUMERIC DIGITS LOWER UPPER
#define WORD_ENDS " \t\n\"'"

#define CREDENTIAL_WORDS                                                                   \
	"key,keys,*apikey,*accesskey,*secretkey,*token,*secret,secrets,*password,*passwd," \
	"pass,pw,pwd,passphrase,pin,psk,pat,credential,credentials,creds,auth,basicauth,"  \
	"authorization,bearer,cookie,jwt,salt,sig,signature"
/* Words that mark a name as describing a credential rather than holding one, as in KEY_FILE. */
#define DESCRIBING_WORDS "file path dir id max min num size length type mode enabled timeout"
#define BOOLEAN_WORDS "true false yes no on off none null auto all 0 1 -1"
#define TOKEN_PREFIXES "hf_*,sk-*,gh[pousr]_*,github_pat_*,glpat-*,xox[abp]-*,eyJ*"

/* Minimum length of a run of letters and digits that counts as a random token. */
#define TOKEN_LENGTH_MIN 16
/* Minimum length at which a value is unlikely to appear in other text by accident. */
#define DISTINCT_LENGTH_MIN 6
#define QUOTED_LENGTH_MIN 4

/* Maps each registered private value to an array of its names. Not freed with the pool. */
static json_t *registered;

/* Splits a name into a new array of lower-case words: "apiKey" becomes "api" and "key". */
static json_t *words_of(const char *name)
{
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (const char *s = name; *s; s++)
		fprintf(f, "%s%c",
			s > name && isupper((unsigned char)*s) && islower((unsigned char)s[-1]) ?
				"_" :
				"",
			*s);
	return j_split(lower_case(buffer_end(&b)), "_-.");
}

static bool is_number(const char *s)
{
	return !s[strspn(s, DIGITS ".,:-")];
}

static bool names_credential(const char *name, const char *value)
{
	json_auto_t *words = words_of(name);
	bool found = false;

	if (!*value || in_words(BOOLEAN_WORDS, lower_case(value)) || streq(name, "PWD"))
		return false;
	J_FOREACH_STR(word, words) {
		if (in_words(DESCRIBING_WORDS, word) &&
		    (is_number(value) || !j_at(words, J_INDEX(word) + 1)))
			return false;
		found |= in_globs(CREDENTIAL_WORDS, word) ||
			 (streq(word, "tokens") && !is_number(value));
	}
	return found;
}

static bool has_any(const char *s, size_t n, const char *characters)
{
	return strcspn(s, characters) < n;
}

/* True if the `n` letters and digits at `s` look random. */
static bool is_random_run(const char *s, size_t n)
{
	return n >= TOKEN_LENGTH_MIN && has_any(s, n, DIGITS) && has_any(s, n, LOWER UPPER);
}

static bool looks_like_token(const char *value)
{
	/* Hashes in cache paths and image digests look random but are not secrets. */
	if (in_globs("/*/*,*sha256:*", value))
		return false;
	for (const char *s = value; *s;) {
		size_t n = strspn(s, ALPHANUMERIC);

		if (is_random_run(s, n))
			return true;
		s += n ?: 1;
	}
	return false;
}

/*
 * Returns the length of the value at `s`. The value ends at the quote `opening` or, if that is 0,
 * at any character in `ends`.
 */
static size_t value_length(const char *s, int opening, const char *ends)
{
	size_t n = 0;

	if (!opening)
		return strcspn(s, ends);
	while (s[n] && s[n] != opening && s[n] != '\n')
		n += s[n] == '\\' && s[n + 1] ? 2 : 1;
	return n;
}

struct span {
	const char *start;
	size_t length;
};

static bool is_quote(int c)
{
	return c == '"' || c == '\'';
}

static bool is_registered_as(const char *name, const char *value)
{
	const char *known;
	json_t *names;

	/*
	 * Compare only a prefix: the text may hold just the value's first word, or an escaped form.
	 */
	json_object_foreach(registered, known, names)
		if (*value && j_has(names, name) &&
		    strncmp(known, value, strcspn(value, "\\%$") ?: 1) == 0)
			return true;
	return false;
}

/*
 * Finds the secret value in "NAME=VALUE" or "--name VALUE". If the text is `quoted` from a log or a
 * user's file, "NAME: VALUE" is recognized too.
 */
static struct span assigned_secret(const char *word, size_t n, int before, bool quoted)
{
	const char *s = word + n + (quoted && is_quote(word[n]) && word[n + 1] == ':');
	int opening = is_quote(before) && *s == '=' ? before : '\0';

	if (*s == '=')
		s++;
	else if (quoted && *s == ':' && s[1] != '/')
		s += 1 + strspn(s + 1, " ");
	else if (startswith(word, "--") && *s == ' ' && s[1] != '-')
		s += strspn(s, " ");
	else
		return (struct span){ 0 };
	if (!opening && is_quote(*s))
		opening = (unsigned char)*s++;

	size_t length = value_length(s, opening,
				     before && strchr("?&", before) ? WORD_ENDS "&" : WORD_ENDS);
	const char *name = text("%.*s", (int)n, word), *value = text("%.*s", (int)length, s);

	/*
	 * Skip placeholders, variable references (even in shell quotes), and Quadlet's Secret=,
	 * which only names a secret.
	 */
	if (streq(name, "Secret") || startswith(s + strspn(s, "\\'"), "${") ||
	    in_globs("$[{A-Z]*,value,VALUE,Bearer,Basic," SECRET_MARK "*", value) ||
	    !(names_credential(name, value) || is_registered_as(name, value)))
		return (struct span){ 0 };
	return (struct span){ s, length };
}

/* Finds the user and password in a URL whose scheme is the `n` characters at `word`. */
static struct span url_credentials(const char *word, size_t n)
{
	const char *authority = startswith(word + n, "://");
	const char *at =
		authority ? memrchr(authority, '@', strcspn(authority, WORD_ENDS "/")) : NULL;

	if (!at || in_globs("git@*,$*," SECRET_MARK "@*,*:$[{A-Z]*",
			    text("%.*s", (int)(at - authority) + 1, authority)))
		return (struct span){ 0 };
	return (struct span){ authority, (size_t)(at - authority) };
}

/*
 * Finds a password after an option such as -p, whose meaning depends on the program named elsewhere
 * in the command line `whole`.
 */
static struct span command_password(const char *whole, const char *word, size_t n)
{
	static const struct {
		const char *program, *options;
	} commands[] = {
		{ "curl ", "-u -U --user --proxy-user" },
		{ " login ", "-p" },
		{ "mosquitto_", "-P" },
		{ "mysql", "-p" },
		{ "redis-cli ", "-a" },
		{ "sshpass ", "-p" },
		{ "--password-stdin", "echo printf" },
	};

	if (word[n] != ' ' || n > strlen("--proxy-user"))
		return (struct span){ 0 };
	FOREACH_ROW(row, commands) {
		const char *s = word + n + strspn(word + n, " ");
		int opening = is_quote(*s) ? (unsigned char)*s++ : '\0';

		if (in_words(row->options, text("%.*s", (int)n, word)) &&
		    contains(whole, row->program) && *s != '$' && !startswith(s, SECRET_MARK))
			return (struct span){ s, value_length(s, opening, WORD_ENDS) };
	}
	return (struct span){ 0 };
}

/* This runs for every word that is printed, and strspn() would build its table each time. */
static size_t name_length(const char *s)
{
	size_t n = 0;

	while ((isascii(s[n]) && isalnum((unsigned char)s[n])) || s[n] == '_' || s[n] == '-' ||
	       s[n] == '.')
		n++;
	return n;
}

static struct span secret_at(const char *whole, const char *word, size_t n, bool quoted)
{
	struct span found = url_credentials(word, n);

	if (!found.start && quoted)
		found = command_password(whole, word, n);
	if (found.start)
		return found;
	if ((startswith(word, "Bearer ") || (quoted && startswith(word, "Basic "))) &&
	    word[n + 1] != '$' && strcspn(word + n + 1, WORD_ENDS) >= DISTINCT_LENGTH_MIN &&
	    !startswith(word + n + 1, SECRET_MARK))
		return (struct span){ word + n + 1, strcspn(word + n + 1, WORD_ENDS) };
	if (n >= TOKEN_LENGTH_MIN && word[n] != '=' && has_any(word, n, DIGITS UPPER) &&
	    in_globs(TOKEN_PREFIXES, text("%.*s", (int)n, word)))
		return (struct span){ word, n };
	return assigned_secret(word, n, word > whole ? (unsigned char)word[-1] : '\0', quoted);
}

static const char *hide_by_context(const char *original, bool quoted)
{
	const char *copied = original;
	struct buffer b = { 0 };

	for (const char *s = original; *s;) {
		size_t n = name_length(s);
		struct span secret = n > 0 ? secret_at(original, s, n, quoted) : (struct span){ 0 };

		if (secret.length == 0) {
			s += n ?: 1;
			continue;
		}
		fprintf(b.f ?: buffer_begin(&b), "%.*s" SECRET_MARK, (int)(secret.start - copied),
			copied);
		s = copied = secret.start + secret.length;
	}
	if (!b.f)
		return original;
	fputs(copied, b.f);
	return buffer_end(&b);
}

bool secret_is_evident(const char *name, const char *value)
{
	return names_credential(name, value) || looks_like_token(value) || secret_is_within(value);
}

bool secret_is_within(const char *s)
{
	return hide_by_context(s, true) != s;
}

static bool is_in_builtin_data(const char *value)
{
	for (const struct embedded *file = embedded_files; file->path; file++)
		if (in_globs("rules/data/*,rules/engines/*", file->path) &&
		    contains(file->content, value))
			return true;
	return false;
}

bool secret_is_harmless_value(const char *value)
{
	if (secret_is_evident("", value))
		return false;
	return is_number(value) || in_words(BOOLEAN_WORDS, lower_case(value)) ||
	       (in_globs("/*,./*,*://*,GPU-*", value) && !strpbrk(value, " ?")) ||
	       is_in_builtin_data(value);
}

void secret_register(const char *name, const char *value)
{
	if (!value || (!names_credential(name, value) && secret_is_harmless_value(value)))
		return;
	registered = registered ?: json_object();
	if (!json_object_get(registered, value))
		json_object_set_new_nocheck(registered, value, json_array());
	j_add_once(json_object_get(registered, value), name);
}

/* True if a value is a credential and is too distinctive to appear in other text by accident. */
static bool is_unmistakable(const char *value, const json_t *names)
{
	size_t n = strlen(value);
	bool plain_word = strspn(value, LOWER) == n && n < TOKEN_LENGTH_MIN;

	if (n < DISTINCT_LENGTH_MIN || plain_word || secret_is_harmless_value(value))
		return false;
	J_FOREACH_STR(name, names)
		if (secret_is_evident(name, value))
			return true;
	return false;
}

static const char *hide_value(const char *original, const char *value, bool whole_words)
{
	const char *s = original;
	size_t n = strlen(value);
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (const char *at; (at = strstr(s, value)); s = at + n) {
		bool within_word = (at > original && isalnum((unsigned char)at[-1])) ||
				   isalnum((unsigned char)at[n]);

		fprintf(f, "%.*s%s", (int)(at - s), s,
			whole_words && within_word ? value : SECRET_MARK);
	}
	fputs(s, f);
	return buffer_end(&b);
}

static const char *hide(const char *s, bool quoted)
{
	const char *value;
	json_t *names;

	json_object_foreach(registered, value, names) {
		if (!contains(s, value))
			continue;
		if (is_unmistakable(value, names))
			s = hide_value(s, value, false);
		else if (quoted && strlen(value) >= QUOTED_LENGTH_MIN && !is_in_builtin_data(value))
			s = hide_value(s, value, true);
	}
	return hide_by_context(s, quoted);
}

const char *secret_hide(const char *s)
{
	return hide(s, false);
}

const char *secret_hide_quoted(const char *s)
{
	return hide(s, true);
}

void secret_hide_in_tree(json_t *tree)
{
	const char *key, *s = json_string_value(tree), *hidden = s ? secret_hide(s) : NULL;
	json_t *member;

	J_FOREACH(item, tree)
		secret_hide_in_tree(item);
	json_object_foreach(tree, key, member)
		secret_hide_in_tree(member);
	if (hidden != s)
		json_string_set_nocheck(tree, hidden);
}
