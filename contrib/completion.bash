# shellcheck shell=bash
# Completion for tts-preflight. Commands, options and engines are read from the program itself.

# _tts_preflight_names PROGRAM KEY: prints the "name" of each engine, or the "id" of each rule.
_tts_preflight_names() {
	"$1" explain --json 2>/dev/null | sed -n "s/^ *\"$2\": \"\\(.*\\)\",\$/\\1/p"
}

# _tts_preflight_values PROGRAM OPTION ARGUMENT: lists the values to offer for OPTION. ARGUMENT is
# the option's placeholder as shown in --help.
_tts_preflight_values() {
	case "$2 $3" in
	"--engine "*) _tts_preflight_names "$1" name ;;
	"--user "*) compgen -u ;;
	"--listen "*) echo 127.0.0.1 0.0.0.0 ;;
	"--skip "*) echo vulkan podman docker nvml xrt tenants ;;
	"--device "*)
		echo igpu dgpu npu cpu amd intel nvidia radeon arc
		compgen -G '/dev/dri/renderD*'
		compgen -G '/dev/accel/accel*'
		;;
	*" "[[:lower:]]*"|"*) echo "${3//|/ }" ;;
	esac
}

_tts_preflight() {
	local program=${1/#\~/$HOME} word=$2 option=$3 command=check help argument words=''

	# Bash splits --option=value into three words.
	if [[ $option == = ]]; then
		option=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != -* ]]; then
		command=${COMP_WORDS[1]}
	fi
	help=$("$program" "$command" --help 2>/dev/null)
	argument=$(awk -v o="$option" '/^  --[^ ]+ [^ ]/ && $1 == o { print $2 }' <<<"$help")

	if [[ $argument ]]; then
		words=$(_tts_preflight_values "$program" "$option" "$argument")
	elif [[ $word == -* ]]; then
		words="--help --version $(awk '/^  --/ { print $1 }' <<<"$help")"
	elif ((COMP_CWORD == 1)); then
		words=$("$program" --help | awk '/^  [a-z]/ { print $1 }')
	elif [[ $command == explain ]]; then
		words=$(_tts_preflight_names "$program" name && _tts_preflight_names "$program" id)
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# With no match, file names are offered.
complete -o default -F _tts_preflight tts-preflight
