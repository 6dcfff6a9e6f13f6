"""Files as a user might have written them, and the audit of them."""

import os
import re

KEEP = "PodmanArgs=--group-add keep-groups"
LINK = "/dev/gpu_tts"


def unit(*lines, image="localhost/qwentts"):
    """The first of the lines is the unit's third."""
    return "\n".join(["[Container]", f"Image={image}", *lines, ""])


def save(host, name, content):
    path = host.directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def audit(host, content, *args, name="tts.container", user="tts"):
    """Audit one file. No finding that fails or warns may lack its fix."""
    report = host.report("audit", save(host, name, content), *args, user=user)
    for finding in report["findings"]:
        assert finding["fix"] or finding["status"] not in ("fail", "warn"), finding
    if report.rules("pass", "warn", "fail"):
        assert report.returncode == (report["verdict"] != "ready")
    else:
        assert report["verdict"] == "not-ready" and report.returncode != 0
    return report


def troubles(report):
    """{rule: (status, line)} of all that is neither a pass nor skipped."""
    return {f["rule"]: (f["status"], f["line"]) for f in report["findings"]
            if f["status"] not in ("pass", "skip")}


def remarks(report):
    """The same, and advice too, with the status "advice"."""
    advice = {f["rule"]: ("advice", f["line"]) for f in report["findings"] if f.get("advice")}
    return {**advice, **troubles(report)}


def add_link(gpu, link=LINK):
    gpu.node.set(links=[*gpu.node.udev["links"], link])


def fill_in(host, folder):
    """Replace the placeholders of the generated unit there by a file that is no model."""
    (path,) = (host.directory / folder).glob("*.container")
    model = host.write("/srv/model", "")
    os.chown(host.path(model), host.uid("tts"), 0)
    path.write_text(re.sub("=/EDIT-ME/[^:]*:/models/", f"={model}:/srv/",
                           path.read_text()))
