"""Writes a YAML document in many of the styles found in real files."""

import json
import re
from dataclasses import dataclass


@dataclass
class Anchored:
    name: str
    value: object


@dataclass
class Alias:
    name: str


class Writer:
    def __init__(self, random):
        self.random, self.comments = random, []
        self.step = random.choice([2, 2, 3, 4])
        self.list_step = random.choice([0, self.step])
        self.flow_chance = random.choice([0, 0, 0.3, 0.7])
        self.comment_chance = random.choice([0, 0.2, 0.9])

    def comment(self, before="  ", after=""):
        if self.random.random() >= self.comment_chance:
            return ""
        self.comments.append(f"# note {len(self.comments)}: é, [x] *y")
        return before + self.comments[-1] + after

    def scalar(self, value):
        if isinstance(value, Alias):
            return f"*{value.name}"
        plain = re.fullmatch(r"[A-Za-z/][\w/=.-]*", value) and value not in ("true", "no")
        return self.random.choice([json.dumps(value), f"'{value}'", *[value] * 2 * bool(plain)])

    def flow(self, value, column, spread):
        if isinstance(value, Anchored):
            return f"&{value.name} {self.flow(value.value, column, spread)}"
        if not isinstance(value, (dict, list)):
            return self.scalar(value)
        if isinstance(value, dict):
            ends = "{}"
            entries = [f"{key}: {self.flow(member, column + 2, False)}"
                       for key, member in value.items()]
        else:
            ends, entries = "[]", [self.flow(item, column + 2, False) for item in value]
        if not spread or not entries:
            gap = self.random.choice(["", " "])
            return ends[0] + gap + ", ".join(entries) + gap + ends[1]
        commas = [","] * (len(entries) - 1) + [self.random.choice(["", ","])]
        lines = [f"{' ' * (column + 2)}{entry}{comma}{self.comment()}\n"
                 for entry, comma in zip(entries, commas)]
        return f"{ends[0]}{self.comment()}\n{''.join(lines)}{' ' * (column + 1)}{ends[1]}"

    def after_key(self, value, column):
        anchor = f" &{value.name}" if isinstance(value, Anchored) else ""
        value = value.value if anchor else value
        if (not isinstance(value, (dict, list)) or not value
                or self.random.random() < self.flow_chance * min(column, 4) / 4):
            spread = self.random.random() < 0.4
            return f"{anchor} {self.flow(value, column, spread)}{self.comment()}\n"
        step = self.step if isinstance(value, dict) else self.list_step
        return f"{anchor}{self.comment()}\n{self.block(value, column + step)}"

    def block(self, value, column):
        margin, lines = " " * column, []
        for entry in value:
            lines.append(self.comment(" " * self.random.choice([0, column]), "\n"))
            if isinstance(value, dict):
                lines.append(f"{margin}{entry}:{self.after_key(value[entry], column)}")
            elif isinstance(entry, dict):
                nested = self.block(entry, column + 2)
                lines.append(re.sub(rf"(?m)^{margin}  (?=\w)", f"{margin}- ", nested, count=1))
            else:
                lines.append(f"{margin}- {self.flow(entry, column, False)}{self.comment()}\n")
            lines.append("\n" * (self.random.random() < 0.1))
        return "".join(lines)

    def document(self, value):
        text = self.random.choice(["", "", "---\n", "\ufeff"]) + self.block(value, 0)
        text = text.rstrip("\n") if self.random.random() < 0.2 else text
        return (text.replace("\n", "\r\n") if self.random.random() < 0.3 else text).encode()
