#!/bin/sh
# Usage: completion.sh zsh|fish PROGRAM
#
# Prints the completion for that shell, from the commands and options in PROGRAM's --help.
# Engines and rules are looked up when they are completed, since data files can add to them.
set -eu

shell=$1 program=$2
commands=$("$program" --help | sed -n 's/^  \([a-z]\{1,\}\)  */\1 /p')

# options COMMAND: prints "NAME ARGUMENT HELP" for each option, with "-" for no argument.
options() {
	"$program" "$1" --help | awk '
		/^  --/ {
			name = substr($1, 3)
			argument = $0 ~ /^  --[^ ]+ [^ ]/ ? $2 : "-"
			$1 = ""
			if (argument != "-")
				$2 = ""
		}
		name && /[^ ]/ { print name, argument, $0; name = "" }'
	echo "help - show the options"
}

# values NAME ARGUMENT: prints a kind of value, or else the words that the option takes.
values() {
	case "$1 $2" in
	"engine "*) echo @engines ;;
	"user "*) echo @users ;;
	*" RULE"*) echo @rules ;;
	"device "*) echo igpu dgpu npu cpu amd intel nvidia radeon arc ;;
	"listen "*) echo 127.0.0.1 0.0.0.0 ;;
	"skip "*) echo vulkan podman docker nvml xrt tenants ;;
	*" "[[:lower:]]*"|"*) echo "$2" | tr '|' ' ' ;;
	*) echo @files ;;
	esac
}

# zsh and fish interpret this quoting identically, as long as the text has no backslash.
quote() {
	printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"
}

zsh_option() {
	help=$(printf %s "$3" | sed 's/[]:[]/\\&/g')
	words=$(values "$1" "$2")
	case $words in
	@engines) action='{_tts_preflight_engines || _files}' ;;
	@rules) action=_tts_preflight_rules ;;
	@users) action=_users ;;
	@files) action=_files ;;
	*) action="($words)" ;;
	esac
	if [ "$2" = - ]; then
		quote "--$1[$help]"
	else
		quote "*--$1=[$help]:$1:$action"
	fi
}

zsh_completion() {
	cat <<'END'
#compdef tts-preflight

_tts_preflight_names() {
	compadd -- ${(f)"$($program explain --json 2>/dev/null |
		sed -n "s/^ *\"$1\": \"\\(.*\\)\",\$/\\1/p")"}
}
_tts_preflight_engines() { _tts_preflight_names name }
_tts_preflight_rules() { _tts_preflight_names id }

local program=${~${(Q)words[1]}} command=check
local -a commands=(
END
	echo "$commands" | while read -r command summary; do
		printf '\t%s\n' "$(quote "$command:$summary")"
	done
	cat <<'END'
)

if [[ $words[2] != -* ]]; then
	((CURRENT == 2)) && { _describe command commands; return }
	command=$words[2]
	shift words
	((CURRENT--))
fi
case $command in
END
	echo "$commands" | while read -r command _; do
		printf '%s) _arguments' "$command"
		options "$command" | while read -r name argument help; do
			printf ' \\\n\t'
			zsh_option "$name" "$argument" "$help"
		done
		operand=_files
		[ "$command" != explain ] || operand='{_tts_preflight_engines; _tts_preflight_rules}'
		printf ' \\\n\t%s ;;\n' "$(quote "*:operand:$operand")"
	done
	echo 'esac'
}

fish_values() {
	words=$(values "$1" "$2")
	case $words in
	@engines) echo "-r -a '(__tts_preflight_names name)'" ;;
	@rules) echo "-x -a '(__tts_preflight_names id)'" ;;
	@users) echo "-x -a '(__fish_complete_users)'" ;;
	@files) [ "$2" = - ] || echo -r ;;
	*) echo "-x -a '$words'" ;;
	esac
}

fish_completion() {
	cat <<'END'
function __tts_preflight_names -a key
	set -l words (commandline -opc)
	$words[1] explain --json 2>/dev/null | string replace -rf '^ *"'$key'": "(.*)",$' '$1'
end

function __tts_preflight_command_is -a command
	set -l words (commandline -opc)
	string match -qv -- '-*' $words[2]; or set words[2] check
	test "$words[2]" = $command
end

complete -c tts-preflight -n '__tts_preflight_command_is explain' -f \
	-a '(__tts_preflight_names name; __tts_preflight_names id)'
END
	echo "$commands" | while read -r command summary; do
		printf 'complete -c tts-preflight -n %s -f -a %s -d %s\n' \
			"'test (count (commandline -opc)) = 1'" "$command" "$(quote "$summary")"
		options "$command" | while read -r name argument help; do
			printf 'complete -c tts-preflight -n %s -l %s -d %s %s\n' \
				"'__tts_preflight_command_is $command'" "$name" "$(quote "$help")" \
				"$(fish_values "$name" "$argument")"
		done
	done
}

case $shell in
zsh) zsh_completion ;;
fish) fish_completion ;;
*) echo "completion.sh: there is no completion for $shell" >&2 && exit 2 ;;
esac
