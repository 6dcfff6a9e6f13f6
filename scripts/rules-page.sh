#!/bin/sh
# Usage: rules-page.sh PROGRAM
#
# Prints the scdoc source of tts-preflight-rules(7), from the output of `PROGRAM explain --json`.
set -eu

index=$("$1" explain --json)

cat <<'END'
tts-preflight-rules(7)

# NAME

tts-preflight-rules - what tts-preflight checks

# DESCRIPTION

Each finding of *check*, *audit*, *try*, *verify* and *status* names one of these
rules. They are grouped by the question that they help to answer. A rule's id
never changes, and a rule that does not apply reports nothing.

The rules marked "gate" are part of the ExecStartPre= check of a generated unit,
and can keep it from starting. *tts-preflight explain* _RULE_ prints the same text.
END

# The program prints one JSON member or array element per line. Members may come in any order.
printf '%s\n' "$index" | awk '
	# Decodes the JSON string at the start of s, and escapes the characters in `special`.
	function decode(s, special,    out, c, i) {
		for (i = 2; i <= length(s) && (c = substr(s, i, 1)) != "\""; i++) {
			if (c == "\\")
				c = substr(s, ++i, 1)
			out = out (index(special, c) ? "\\" : "") c
		}
		return out
	}

	# Formats a string as scdoc text. Some characters are markup only at the start of a line,
	# and an empty bold span moves them away from there.
	function prose(s) {
		s = decode(s, "\\*_+")
		return s ~ /^[-.#;|`[\]]/ ? "**" s : s
	}

	function format_rule(    s) {
		s = "\n*" prose(member["id"]) "*" (member["gate"] ~ /^true/ ? " (gate)" : "")
		s = s "\n\t" prose(member["about"]) "\n"
		s = s "\n\t_Problem:_ " prose(member["problem"]) "\n"
		s = s "\n\t_Example:_ " prose(member["example"]) "\n"
		if (literal != "")
			s = s "\n\t```\n" literal "\t```\n"
		return s "\n\t_Fix:_ " prose(member["fix"]) "\n"
	}

	{ sub(/^ +/, "") }
	/^"example_lines": \[$/ { in_example = 1; next }
	/^\]/ { in_example = 0 }
	in_example { literal = literal "\t    " decode($0, "\\`") "\n"; next }
	/^"[a-z_]+": / { member[decode($0, "")] = substr($0, length($1) + 2) }
	/^[}]/ {
		if ("question" in member) {
			key = decode(member["question"], "")
			section[key] = section[key] format_rule()
		} else if ("key" in member) {
			order[++n] = decode(member["key"], "")
			title[n] = toupper(prose(member["text"]))
		}
		split("", member)
		literal = ""
	}
	END {
		for (q = 1; q <= n; q++)
			printf "\n# %s\n%s", title[q], section[order[q]]
	}'

cat <<'END'

# SEE ALSO

*tts-preflight*(1), *tts-preflight-report*(5)
END
