#!/bin/sh
# Fails if a rule table in one of the given C files has a row in which the id is not followed by the
# question that the rule belongs to. The compiler would silently default that member to NULL.
set -eu

awk '
/^const struct rule [a-z_]*\[\] = \{/ { inside = 1; next }
/^\};/ { inside = 0 }
inside && /^\t\{ / {
	row = $0
	place = FILENAME ":" FNR
	if (row !~ /&question_/ && (getline) > 0)
		row = row $0
	if (row !~ /"[a-z.-]+",[ \t]*&question_[a-z]+,/) {
		print place ": this rule has no question" >"/dev/stderr"
		failed = 1
	}
}
END { exit failed }' "$@"
