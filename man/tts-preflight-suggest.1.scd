tts-preflight-suggest(1)

# NAME

tts-preflight-suggest - list the engines that this host can run

# SYNOPSIS

*tts-preflight suggest* [*--language* _CODE_] [*--cloning*] [*--measure*] [_OPTION_]...

# DESCRIPTION

Prints each engine's device, need, API, languages, licence, model download size and
deploy commands. If an engine cannot use the best device, the others are tried, and
then the CPU. *--device* restricts this to one device.

Engines that need no extra setup come first. Those that cannot run come last, with
the reason. *--verbose* adds the commands for engines without a published image.
The commands name the unit *tts-*_ENGINE_, so they do not replace *tts-engine*.

Free memory comes from the census. With *--measure* or a measured census, the speed
is forecast for this host where the engine has a speed model. Otherwise any speed
shown is the project's own claim, and is labelled so. All other figures come from
the profiles.

*--json* follows _suggest.schema.json_, which includes *forecast*, *claimed_speed* and
*download_bytes*.

# EXIT STATUS

0 if some engine can run, 1 if none can, and 2 for bad usage.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-generate*(1)
