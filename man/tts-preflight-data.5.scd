tts-preflight-data(5)

# NAME

tts-preflight-data - extend the built-in tables and profiles without a rebuild

# DESCRIPTION

JSON files in _/etc/tts-preflight/data_ override those in _PREFIX/share/tts-preflight/data_,
which override the built-in data. The service's account must be able to read them. Only
names that end in _.json_ are read, and each file may be up to 1 MiB.

Each file has *"schema_version": 1* and contains only additions and changes. Its rows come
first, and the first matching row wins. Object keys are replaced one by one. Each row needs a
*source* and a *date* (YYYY-MM-DD).

An invalid file is reported on standard error and skipped, without affecting the exit status or
the gate. *explain* lists the tables and files, and *explain* _TABLE_ shows where each row came
from.

# TABLES

_NAME.json_ is validated against _NAME.schema.json_, or only by type if there is no schema. The
main tables are:

- *frameworks*, *replacements*: Python wheels, and the builds that fixes offer
- *dependencies*: what Python packages require, and which ones identify an engine
- *image-facts*: base images and their packages
- *servers*: speech-to-text and LLM servers, and their memory needs
- *log-lines*, *errors*: log messages and their fixes
- *hardware*: PCI ids
- *versions*: the versions in which runtimes and drivers changed

For example, _/etc/tts-preflight/data/frameworks.json_ can add a wheel:

```
{
  "schema_version": 1,
  "wheels": [
    { "package": "torch", "flavor": "cu130", "from": "3.0", "to": "3.0",
      "targets": "sm_80 sm_86 sm_90 sm_120",
      "source": "torch.cuda.get_arch_list()", "date": "2026-12-31" }
  ]
}
```

# ENGINES

_engines/NAME.json_ is a *tts-preflight-profile*(5) whose *name* is _NAME_. *--engine*
_NAME_ selects it, and *audit* and *status* recognize it by its image or its container's
label. If that engine exists, the file modifies it: rows of *images* and *wheels* are added,
and other arrays are replaced. A gate names only compiled-in engines, so it does not depend
on these files.

For example, _/etc/tts-preflight/data/engines/kokoro.json_ can raise Kokoro's need:

```
{ "schema_version": 1, "need": "5GiB" }
```

# SEE ALSO

*tts-preflight*(1)
