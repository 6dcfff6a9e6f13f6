"""Generates Quadlet units with common mistakes and quirks by mutating valid units."""

import random

IMAGE = "localhost/empty"
# The other Quadlet files in each unit's directory.
NEIGHBORS = {"here.network": "[Network]\n", "here.volume": "[Volume]\n", "here.pod": "[Pod]\n",
             "here.image": f"[Image]\nImage={IMAGE}\n"}

VALID = [f"[Container]\nImage={IMAGE}\n", f"""\
[Unit]
Description=Speech
After=network-online.target

[Container]
Image={IMAGE}
ContainerName=speech
PublishPort=127.0.0.1:8080:8080
Volume=/etc:/models:ro
Environment=MODEL=/models/a.gguf "VOICE=two words"
Exec=--host 0.0.0.0 \\
  --port 8080
NoNewPrivileges=true

[Service]
Restart=on-failure
TimeoutStartSec=300

[Install]
WantedBy=default.target
""", f"""\
# Written by hand.
[Container]
Image={IMAGE}
User=1000
Group=1000
AddDevice=/dev/null
Mount=type=bind,source=/tmp,target=/data
Label=tier=voice
DropCapability=all
PodmanArgs=--stop-timeout 5
[Service]
Type=notify
KillMode=mixed
"""]

# Lines to add, by section. Some are always valid, some never, and some only together with another
# line or in certain Podman versions.
LINES = {
    "Container": """\
Rootfs=/tmp|Image=|Image=here.image|Image=gone.image|Image=gone.build|Pod=here.pod|Pod=gone.pod
Pod=plain|Network=here.network|Network=gone.network|Network=gone.network:ip=10.0.0.2|Network=none
Network=gone.container|Network=host|Volume=here.volume:/v|Volume=gone.volume:/v|Volume=named:/v
Volume=/tmp:/v:rw|Volume=/tmp:v|Volume=/tmp:/v:rx|Volume=/anonymous|Volume=/gone.volume|Group=5
User=0|User=|Mount=type=tmpfs,target=/t|Mount=type=bind,target=/t|Mount=source=/tmp,target=/t
Mount=type=volume,source=gone.volume,target=/t|Mount=type=volume,src=here.volume,dst=/t
Mount=type=image,source=gone.image,target=/t|Mount=type=volume,target=/t|ExposeHostPort=80
ExposeHostPort=80-90/udp|ExposeHostPort=http|ExposeHostPort=80/sctp|PublishPort=9000
PublishPort=9000:9000/udp|PublishPort=70000:80|PublishPort=localhost:9000:80|PublishPort=a:b
PublishPort=[::1]:9000:80|PublishPort=9000-9002:80-81|RemapUsers=auto|RemapUsers=keep-id
RemapUsers=manual|RemapUsers=all|RemapUid=1000|RemapUid=1 2|RemapGid=0:1:1|UserNS=keep-id
UIDMap=0:0:1|SubUIDMap=tts|ReloadCmd=true|ReloadSignal=HUP|Memory=1g|Retry=2|HttpProxy=false
ReadOnly=true|RunInit=false|Notify=healthy|HealthCmd=test -e /x|HostName=voice|WorkingDir=/
Timezone=UTC|ShmSize=64m|PidsLimit=100|Tmpfs=/t|Annotation=a=b|AutoUpdate=local|Pull=never
StopTimeout=5|LogDriver=none|Entrypoint=/bin/true|Environment=A="b # c"|Environment=A=a\\qb
Exec=say 'hello there'|Exec=a\\qb|GroupAdd=keep-groups|AddCapability=CAP_SYS_NICE|Ulimit=core=0
DNS=192.0.2.1|AddHost=a:192.0.2.1|SecurityLabelDisable=true|ServiceName=voice{n}|Device=/dev/null
Restart=always|Ports=80:80|Privileged=true""",
    "Service": """\
Type=simple|Type=oneshot|Type=notify|Type=forking|Type=|KillMode=none|KillMode=process
KillMode=control-group|Restart=always|Environment=A=b|ExecStartPre=/bin/true""",
    "Unit": """\
After=gone.container|Requires=here.network|Wants=gone.pod a.service|After=a.service
BindsTo=gone.volume|Documentation=gone.container""",
    "Quadlet": "DefaultDependencies=false|Dependencies=false",
    "X-Own": "Anything=goes",
}


def _add_setting(lines, rng):
    section = rng.choice(["Container"] * 6 + list(LINES))
    return [*lines, f"[{section}]", rng.choice(LINES[section].replace("\n", "|").split("|"))]


def _edit_line(lines, rng):
    at = rng.randrange(len(lines))
    line = lines[at]
    key, _, value = line.partition("=")
    cut = rng.randrange(len(line) + 1)
    edits = [[], [line, line], [f"# {line}"], [f"; {line}"], [f"  {line}\t"], [f"{line} # note"],
             [line, "stray words"], [f"{line} \\"], [line.lower()], [line[:cut] + line[cut + 1:]],
             [line[:cut] + rng.choice("\"'\\ =[]#:,\u00a0") + line[cut:]], [line[:cut]]]
    if value:
        edits += [[f"{key} = {value}"], [f'{key}="{value}"'], [f'{key}="{value}'], [f"{key}="],
                  [f"{key}: {value}"], [f"{key}=\\", f"  {value}"], [f"{key}s={value}"]]
    return [*lines[:at], *rng.choice(edits), *lines[at + 1:]] or [""]


def _move_line(lines, rng):
    lines = list(lines)
    line = lines.pop(rng.randrange(len(lines)))
    lines.insert(rng.randint(0, len(lines)), line)
    return lines


def mutants(seed, count):
    """Return `count` distinct mutated units."""
    rng, units = random.Random(seed), {}
    while len(units) < count:
        lines = rng.choice(VALID).splitlines()
        for _ in range(rng.choice([1, 1, 2, 2, 3])):
            lines = rng.choice([_add_setting] * 5 + [_edit_line] * 4 + [_move_line])(lines, rng)
        text = rng.choice([""] * 50 + ["\ufeff"]) + rng.choice(["\n"] * 9 + ["\r\n"]).join(lines)
        units[text.replace("{n}", str(len(units))) + rng.choice(["\n"] * 9 + [""])] = True
    return list(units)
