"""Generates random Compose projects from a seed, in the many styles that people write."""

import json

VARIABLES = ["${TAG}", "$TAG", "${TAG:-other}", "${UNSET:-fallback}", "${EMPTY:-a}", "${EMPTY-a}b",
             "${TAG:+set}", "${UNSET:-${TAG}}", "$${TAG}", "${SHELL_SET}", "${QUOTED}",
             "${TAG:?needed}", "${LATER}"]
DOT_ENV = """# a comment
TAG=v1
export EMPTY=
QUOTED="two ${TAG} # words"
SHELL_SET=file
LATER = $TAG-x # a remark
"""
ENV_FILE = """A=from-file
D='$TAG stays'
E="line\\nbreak"
F=${TAG}
SHELL_SET
"""
FAULTS = [("imgae", "x"), ("user", 1000), ("devices", "/dev/dri"), ("env_file", "absent.env"),
          ("image", "${UNSET:?needed}"), ("environment", [{"A": "b"}]), ("volumes", ["nowhere:/n"]),
          ("depends_on", ["nobody"]), ("extends", {"service": "nobody"}), ("image", "${TAG"),
          ("deploy", {"resources": {"reservation": {}}}), ("group_add", None)]


class Tagged:
    def __init__(self, tag, value):
        self.tag, self.value = tag, value


class Bare(str):
    """Text that is written without quotes: a YAML alias, or a scalar that is not a string."""


class Project:
    def __init__(self, rng):
        self.rng, self.files, self.serial = rng, {}, 0
        self.write_all()

    def some(self, *choices):
        return self.rng.sample(choices, self.rng.randint(1, min(3, len(choices))))

    def text(self):
        return self.rng.choice(["plain", "a b", "k=v", "#x", "é", "010", *VARIABLES])

    def unique(self):
        """Remove duplicates, which Compose rejects in most lists."""
        self.serial += 1
        return self.serial

    def environment(self):
        names = self.some("A", "B", "C", "a.b", "TAG", "UNSET")
        if self.rng.random() < 0.5:
            return [name if name in ("TAG", "UNSET") else f"{name}={self.text()}" for name in names]
        scalars = [self.text(), self.text(), None,
                   *map(Bare, ["010", "1.10", "true", "no", "0x1F"])]
        return {name: self.rng.choice(scalars) for name in names}

    def request(self):
        return self.rng.choice([
            {"driver": "nvidia", "count": self.rng.choice([1, 2, "all"]), "capabilities": ["gpu"]},
            {"driver": "nvidia", "device_ids": ["0", "GPU-${TAG}"], "capabilities": ["gpu"]},
            {"driver": "cdi", "device_ids": ["nvidia.com/gpu=all"], "capabilities": ["gpu"]}])

    def keys(self):
        rng, n = self.rng, self.unique()
        makers = {
            "environment": self.environment,
            "env_file": lambda: rng.choice(["a.env", ["a.env"],
                                            [{"path": "gone.env", "required": False}, "./a.env"]]),
            "command": lambda: rng.choice([["serve", self.text()], "serve --voice 'a b' \"$TAG\""]),
            "entrypoint": lambda: rng.choice([["/bin/e", "-x"], "/bin/e -y"]),
            "user": lambda: rng.choice(["1000:1000", "${UNSET:-5}", "app"]),
            "group_add": lambda: [rng.choice([900 + n, f"g{n}", f"${{UNSET:-{n}}}"])],
            "runtime": lambda: "nvidia",
            "restart": lambda: rng.choice(["always", "unless-stopped", "no"]),
            "devices": lambda: self.some(
                "/dev/kfd", "/dev/dri:/dev/dri",
                f"/dev/dri/renderD{128 + n}:/dev/dri/renderD128:rw",
                {"source": "/dev/dri/by-path/pci-0000:01:00.0-render", "target": "/dev/dri/a",
                 "permissions": "rw"}, "nvidia.com/gpu=0"),
            "deploy": lambda: {"resources": {"reservations": {"devices": [self.request()]}}},
            "ports": lambda: self.some("80:80", f"127.0.0.1:{8000 + n}:80", "[::1]:81:81/udp",
                                       {"target": 82, "published": "8082", "host_ip": "127.0.0.1"}),
            "volumes": lambda: self.some(f"./m{n}:/models:ro", "../up:/up", "~/.cache:/cache",
                                         "data:/data", "/srv/${TAG}:/srv:z",
                                         {"type": "bind", "source": "./long", "target": "/models",
                                          "read_only": rng.choice([True, False])}),
        }
        return {key: makers[key]() for key in rng.sample(list(makers), rng.randint(1, 5))}

    def service(self):
        return {"image": f"tts:{self.rng.choice(['latest', '${TAG}', '${UNSET:-2}'])}",
                **self.keys()}

    def override(self):
        keys = self.keys()
        for key in keys:
            draw = self.rng.random()
            if draw < 0.15:
                keys[key] = Tagged("!reset", None)
            elif draw < 0.3:
                keys[key] = Tagged("!override", keys[key])
        return keys

    def flow(self, value):
        if isinstance(value, Tagged):
            return f"{value.tag} {self.flow(value.value)}"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{k}: {self.flow(v)}" for k, v in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.flow, value)) + "]"
        return value if isinstance(value, Bare) else json.dumps(value, ensure_ascii=False)

    def block(self, value, indent=""):
        if isinstance(value, Tagged):
            return f" {value.tag}{self.block(value.value, indent)}"
        if not isinstance(value, (dict, list)) or (indent and self.rng.random() < 0.3):
            return f" {self.flow(value)}" + self.rng.choice(["", "", "  # a remark", "\t"])
        if isinstance(value, list):
            return "".join(f"\n{indent}- {self.flow(item)}" for item in value)
        return "".join(f"\n{indent}{k}:{self.block(v, indent + '  ')}" for k, v in value.items())

    def save(self, name, text):
        if self.rng.random() < 0.2:
            text = text.replace("\n", "\r\n")
        self.files[name] = ("\ufeff" if self.rng.random() < 0.1 else "") + text

    def save_yaml(self, name, document):
        self.save(name, self.block(document) + "\n")

    def add_neighbors(self, top, services):
        rng = self.rng
        if rng.random() < 0.3:
            self.save_yaml("base/common.yaml", {"services": {"base": self.service()}})
            self.save("base/a.env", "A=from-base\n")
            services["tts"]["extends"] = {"file": "base/common.yaml", "service": "base"}
        if rng.random() < 0.3:
            services["twin"] = {"extends": rng.choice(["tts", {"service": "tts"}]), **self.keys()}
        if rng.random() < 0.3:
            self.save_yaml("sub/compose.yaml", {"services": {"included": self.service()}})
            self.save("sub/.env", "TAG=inner\nUNSET=inner\n")
            self.save("sub/a.env", "A=from-sub\n")
            top["include"] = [rng.choice(["sub/compose.yaml", {"path": "sub/compose.yaml"}])]
        if rng.random() < 0.3:
            services["optional"] = {**self.service(), "profiles": self.some("gpu", "cpu", "rocm")}

    def write_all(self):
        rng = self.rng
        top, services = {}, {"tts": self.service()}
        if rng.random() < 0.4:
            top["x-shared"] = Tagged("&shared", self.keys())
            services["tts"] = {"<<": Bare("*shared"), **services["tts"]}
        self.add_neighbors(top, services)
        if rng.random() < 0.1:
            services["faulty"] = dict([("image", "x"), rng.choice(FAULTS)])
        name = rng.choice(["compose", "docker-compose"])
        self.save_yaml(f"{name}.{rng.choice(['yaml', 'yml'])}",
                       {**top, "services": services, "volumes": {"data": {"name": "data"}}})
        if rng.random() < 0.5:
            self.save_yaml(f"{name}.override.yml", {"services": {"tts": self.override()}})
        self.save(".env", DOT_ENV + rng.choice(["", "COMPOSE_PROFILES=gpu,x\n"]))
        self.save("a.env", ENV_FILE)
