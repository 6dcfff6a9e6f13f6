tts-preflight-suggest(1)

# NAME

tts-preflight-suggest - list the engines that this host can run

# SYNOPSIS

*tts-preflight suggest* [*--language* _CODE_] [*--cloning*] [_OPTION_]...

# DESCRIPTION

Plans each engine as *check* would, and prints its device, its memory need against
what is free, its API, its languages and the commands that deploy it. Where an
engine has no code or no room on the best device, the other devices are tried, and
then the CPU. Engines that need no further step come first, the smallest first.
Those that cannot run come last, with the reason.

Free memory comes from the census, which may be a saved one. Needs, languages and
licenses come from the profiles; "?" is unknown. Speed is not forecast.

Each command names its unit *tts-*_ENGINE_, so that it does not replace the default
one, *tts-engine*.

# OPTIONS

*--language* _CODE_
	Only engines that are known to speak this language, such as *de*.

*--cloning*
	Only engines that are known to clone a voice from a recording.

*--device* _SELECTOR_
	Plans every engine on this device alone.

*--runtime* *podman*|*docker*, *--census*, *--user*, *--rootful*
	As in *tts-preflight*(1). They are passed on to the printed commands.

*--verbose*
	Also shows the commands for engines that have no published image.

*--json*
	Prints the document of _schemas/suggest.schema.json_.

# EXIT STATUS

0 if some engine can run, 1 if none can, and 2 for bad usage.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-generate*(1), *tts-preflight-profile*(5)
