#!/bin/sh
# Usage: rules-page.sh PROGRAM
#
# Prints tts-preflight-rules(7), for scdoc, from the table that `PROGRAM explain` has.
set -eu

rules=$("$1" explain --json)

cat <<'END'
tts-preflight-rules(7)

# NAME

tts-preflight-rules - what tts-preflight checks

# DESCRIPTION

Each finding of *check*, *audit*, *verify* and *status* names one of these rules. An id
never changes. A rule is silent where it does not apply. Those marked "gate" can
keep a generated unit from starting. *tts-preflight explain* _RULE_ prints the
same text.
END

# The program prints one member to a line.
printf '%s\n' "$rules" | awk '
	function value(line) {
		sub(/^[^:]*: "/, "", line)
		sub(/",?$/, "", line)
		gsub(/\\"/, "\"", line)
		gsub(/[*_]/, "\\\\&", line)
		return line
	}
	$1 == "\"id\":" { id = value($0) }
	$1 == "\"about\":" { about = value($0) }
	$1 == "\"gate\":" {
		split(id, parts, ".")
		if (parts[1] != family)
			printf "\n# %s\n", toupper(family = parts[1])
		printf "\n*%s*%s\n\t%s\n", id, $2 ~ /^true/ ? " (gate)" : "", about
	}'

cat <<'END'

# SEE ALSO

*tts-preflight*(1), *tts-preflight-report*(5)
END
