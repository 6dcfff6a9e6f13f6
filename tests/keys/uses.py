"""Finds the string literals that the C source uses as JSON keys.

The search starts at j_get() and at jansson's own getters and setters, and follows the key argument
backwards: to a literal, a macro, an array of strings, a column of a table, or a parameter. A
function that hands a parameter on as a key is an accessor too, so none has to be listed here. A
key that arrives in any other way is not found, and so is never reported.
"""

import collections
import functools
import re

# A path is keys joined by dots. A lookup takes its key whole, as for a map of names.
PATH, LOOKUP, WRITE = "path", "lookup", "write"
ACCESSORS = {"j_get": PATH, "json_object_get": LOOKUP, "json_object_del": LOOKUP,
             "json_object_set": WRITE, "json_object_set_new": WRITE}
# The Vulkan helper links no JSON library, and prints its keys itself.
PRINTED_KEY = re.compile(r'put_\w+\("(\w+)",|\\"(\w+)\\":')

TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|->|[^\s\\]""",
                   re.DOTALL)
# The token of an opening bracket holds the contents: one token list per comma-separated item.
Token = collections.namedtuple("Token", "text file offset inside")
Function = collections.namedtuple("Function", "name parameters loops")
Call = collections.namedtuple("Call", "name file caller arguments")
# of_census is true where the key is applied to a variable or member that is named "census".
Use = collections.namedtuple("Use", "key file offset how of_census")


def tokenize(file, source):
    levels = [[[]]]
    for match in TOKEN.finditer(source):
        token = Token(match[0], file, match.start(), [[]] if match[0] in "([{" else None)
        if token.text in ")]}":
            levels = levels[:-1] or levels
        elif token.text == "," and len(levels) > 1:
            levels[-1].append([])
        elif not token.text.startswith(("/*", "//")):
            levels[-1][-1].append(token)
            if token.inside:
                levels.append(token.inside)
    return levels[0][0]


def texts(tokens):
    return [token.text for token in tokens]


def runs(tokens):
    """Yield a list of tokens, and each list inside its brackets, to any depth."""
    yield tokens
    for token in tokens:
        for part in token.inside or ():
            yield from runs(part)


def members_of(body):
    """The names of a struct's members, in order."""
    flat = " , ".join(" ".join(texts(part)) for part in body.inside)
    return re.findall(r"(\w+|\( \()[ \[]* [,;]", flat)


class File:
    """What one source file defines and calls."""

    def __init__(self, path, source):
        self.calls = collections.defaultdict(list)  # by the name of the function that is called
        self.structs = {}  # member names, by struct tag
        self.arrays = []  # (name, the tag of its struct or None, its rows)
        self.includes = re.findall(r'^#include "(.*)"', source, re.MULTILINE)
        self.private = set(re.findall(r"^static [^=(;]*?(\w+)\(", source, re.MULTILINE))
        self.macros = {m[1]: Token(m[2], path, m.start(2), None) for m in
                       re.finditer(r'^#define (\w+)\s+("[^"\n]*")$', source, re.MULTILINE)}
        tokens = tokenize(path, source)
        for run in runs(tokens):
            self.read_definitions(path, run)
        for name, parameters, body in zip(tokens, tokens[1:], tokens[2:]):
            if (parameters.text, body.text) == ("(", "{"):
                names = [part[-1].text if part else None for part in parameters.inside]
                self.read_calls(path, Function(name.text, names, {}), body)
        # A macro may make a table of its arguments.
        for name, tag in re.findall(r"#define (\w+)\(.*struct (\w+)\[\]\)\{ __VA_ARGS__", source):
            self.arrays += [(Token(name, path, 0, None), tag, call.arguments)
                            for call in self.calls[name]]

    def read_definitions(self, path, run):
        words, tag = texts(run), None
        for i, word in enumerate(words[:-2]):
            if word == "struct":
                tag = (path, run[i].offset) if words[i + 1] == "{" else words[i + 1]
                if "{" in words[i + 1:i + 3]:
                    self.structs[tag] = members_of(run[words.index("{", i)])
            elif word in (";", "char"):
                tag = None
            elif word == "[" and words[i + 1:i + 3] == ["=", "{"]:
                self.arrays.append((run[i - 1], tag, run[i + 2].inside))

    def read_calls(self, path, function, body):
        for run in runs([body]):
            for name, bracket in zip(run, run[1:]):
                if bracket.text == "(":
                    self.calls[name.text].append(Call(name.text, path, function, bracket.inside))
                    if name.text == "FOREACH_ROW" and len(bracket.inside) == 2:
                        row, table = bracket.inside
                        function.loops.setdefault(row[0].text, []).append(table[-1].text)


parse = functools.lru_cache(maxsize=None)(File)


class Program:
    def __init__(self, sources):
        self.files = {path: parse(path, source) for path, source in sources.items()}
        self.found, self.followed = set(), set()
        for name, how in ACCESSORS.items():
            self.follow_argument(None, name, 1, how)
        for call in self.calls_of(None, "json_pack"):
            for key in packed_keys(call.arguments):
                self.follow(call, key, WRITE)

    def calls_of(self, path, name):
        private = path and path.endswith(".c") and name in self.files[path].private
        return [call for file in ([self.files[path]] if private else self.files.values())
                for call in file.calls.get(name, ())]

    def visible_from(self, path):
        return [self.files[p] for p in (path, *self.files[path].includes) if p in self.files]

    def follow_argument(self, path, name, position, how):
        if (path, name, position, how) not in self.followed:
            self.followed.add((path, name, position, how))
            for call in self.calls_of(path, name):
                if position < len(call.arguments):
                    self.follow(call, call.arguments[position], how)

    def follow(self, call, expression, how):
        words = texts(expression)
        if "?" in words and ":" in words:
            self.follow(call, expression[words.index("?") + 1:words.index(":")], how)
            self.follow(call, expression[words.index(":") + 1:], how)
        elif words == ["text", "("]:
            self.follow(call, expression[1].inside[0], how)
        elif len(words) == 1 and words[0] in call.caller.parameters:
            position = call.caller.parameters.index(words[0])
            self.follow_argument(call.file, call.caller.name, position, how)
        elif len(words) == 1 and words[0].startswith('"'):
            of_census = call.name.startswith(("j_", "json_")) and (
                texts(call.arguments[0])[-1] == "census")
            self.add(expression, how, of_census)
        else:
            for cell in self.constants(call, words):
                self.add(cell, how, False)

    def constants(self, call, words):
        """Yield the string literals that MACRO, *row, array[i] or row->member can evaluate to."""
        files = self.visible_from(call.file)
        if len(words) == 1:
            yield from ([file.macros[words[0]]] for file in files if words[0] in file.macros)
        elif len(words) == 2:
            names = call.caller.loops.get(words[1], ()) if words[0] == "*" else words[:1]
            for name in names:
                # Several functions may each have an array of this name. Use the nearest one above.
                above = [rows for array, _, rows in files[0].arrays if array.text == name
                         and array.offset < call.arguments[0][0].offset]
                yield from above[-1] if above else ()
        elif len(words) > 2 and words[-2] in ("->", "."):
            tables = call.caller.loops.get(words[0])
            structs = {tag: members for file in files for tag, members in file.structs.items()
                       if words[-1] in members}
            for path, file in self.files.items():
                for array, tag, rows in file.arrays:
                    shadowed = tag in file.structs and file not in files
                    if tag in structs and not shadowed and (not tables or array.text in tables):
                        yield from column(rows, structs[tag], words[-1])

    def add(self, expression, how, of_census):
        if len(expression) == 1 and expression[0].text.startswith('"'):
            text, file, offset, _ = expression[0]
            self.found.add(Use(text[1:-1], file, offset, how, of_census))


def column(rows, members, member):
    for row in rows:
        for position, cell in enumerate(row[-1].inside or () if row else ()):
            if texts(cell[:3]) == [".", member, "="]:
                yield cell[3:]
            elif position == members.index(member):
                yield cell


def packed_keys(arguments):
    """Yield the arguments of json_pack() that its format takes as keys."""
    values, containers, wants_key = iter(arguments[1:]), [], False
    for code in re.findall(r"[][{}]|[a-zA-Z][#%]?", "".join(texts(arguments[0]))):
        if code in "[{":
            containers.append(code)
        elif code in "]}":
            containers = containers[:-1]
        elif code != "n":
            taken = [next(values, []) for _ in code]
            if wants_key:
                yield taken[0]
        wants_key = containers[-1:] == ["{"] and (code in "{}]" or not wants_key)


def find_uses(sources):
    """One Use for each literal, in order. sources has the text of each C file, by path."""
    # j_object() also reads the key that it writes, and every path ends in a lookup.
    rank = [LOOKUP, PATH, WRITE].index
    found = Program(sources).found | {
        Use(match[match.lastindex], path, match.start(match.lastindex) - 1, WRITE, False)
        for path in sources if path.startswith("probes/helper/")
        for match in PRINTED_KEY.finditer(sources[path])}
    found = sorted(found, key=lambda use: (use.file, use.offset, rank(use.how)))
    return list({(use.file, use.offset): use for use in found}.values())
