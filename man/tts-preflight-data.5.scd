tts-preflight-data(5)

# NAME

tts-preflight-data - add to what tts-preflight knows, without a rebuild

# DESCRIPTION

What the program knows of engines, wheels, images, logs and hardware is in JSON
files. It reads three layers, of which the first has the last word:

. _/etc/tts-preflight/data_, for the administrator;
. _PREFIX/share/tts-preflight/data_, for a distribution, where the program is
  _PREFIX/bin/tts-preflight_;
. the built-in copy.

Each file is an object of up to 1 MiB with *"schema_version": 1*, and holds only
what it adds or changes. Its rows come before those of the layers below, and the
first row that matches counts. The members of an object replace those below, one
by one. Only names that end in _.json_ are read.

A row has a *source*, and the *date* on which that was read, as YYYY-MM-DD.

A file with a fault is named on standard error and skipped as a whole. The exit
status does not change, and the gate still lets an engine start. The service's
account must be able to read the files.

*tts-preflight explain* lists the files in use and the skipped ones. *explain*
_TABLE_ prints each row under the file that it comes from, and *explain* _ENGINE_
names the files of a profile with the keys that each sets.

# TABLES

A table is _NAME.json_, and is held against _NAME.schema.json_ in
_PREFIX/share/tts-preflight/schemas_.

[[ *frameworks*
:[ wheels of PyTorch and ONNX Runtime, and base images that hold them
|  *image-facts*
:  base images of distributions and toolkits, and their packages
|  *log-lines*, *errors*
:  what a line of a log means, and its fix
|  *hardware*
:  PCI ids of NPUs, and of GPUs that their driver describes badly
|  *versions*
:  the version from which Podman, Docker, a driver or Linux does something

*dependencies* has what Python packages require, and under *engines* the project names
and packages by which an engine that is built is recognized. *replacements* has the builds
that a fix offers. *explain* lists the others. In one without a schema, only the types of values
are checked.

# ENGINES

_engines/NAME.json_ is a profile, as in *tts-preflight-profile*(5), whose *name*
is _NAME_. *--engine* _NAME_ then selects it, and *audit* and *status* recognize
it by its image or by the label of its generated container.

If the engine exists, the file changes its profile. Rows of *images* and
*wheels* are added, and any other array is replaced.

The gate of a generated unit names only a compiled-in engine, so it does not
depend on these files.

# EXAMPLES

A new wheel, in _/etc/tts-preflight/data/frameworks.json_:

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

More memory for Kokoro, in _/etc/tts-preflight/data/engines/kokoro.json_:

```
{ "schema_version": 1, "need": "5GiB" }
```

# SEE ALSO

*tts-preflight*(1), *tts-preflight-profile*(5)
