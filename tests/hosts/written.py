"""Helpers to write service definitions as a user might, and to audit them."""

import os
import re

KEEP = "PodmanArgs=--group-add keep-groups"
LINK = "/dev/gpu_tts"


def unit(*lines, image="localhost/qwentts"):
    """Return the text of a Quadlet. The given lines start at line 3."""
    return "\n".join(["[Container]", f"Image={image}", *lines, ""])


def save(host, name, content):
    path = host.directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def audit(host, content, *args, name="tts.container", user="tts"):
    """Audit one file, and assert that every failure and warning has a fix."""
    report = host.report("audit", save(host, name, content), *args, user=user)
    for finding in report["findings"]:
        assert finding["fix"] or finding["status"] not in ("fail", "warn"), finding
    if report.rules("pass", "warn", "fail"):
        assert report.returncode == (report["verdict"] != "ready")
    else:
        assert report["verdict"] == "not-ready" and report.returncode != 0
    return report


def troubles(report):
    """Return {rule: (status, line)} for the findings that neither passed nor were skipped."""
    return {f["rule"]: (f["status"], f["line"]) for f in report["findings"]
            if f["status"] not in ("pass", "skip")}


def remarks(report):
    """Like troubles(), but also includes advice, with the status "advice"."""
    advice = {f["rule"]: ("advice", f["line"]) for f in report["findings"] if f.get("advice")}
    return {**advice, **troubles(report)}


def add_link(gpu, link=LINK):
    gpu.node.set(links=[*gpu.node.udev["links"], link])


def fill_in(host, folder):
    """Replace the EDIT-ME placeholders of the Quadlet in `folder` with an empty, non-model file."""
    (path,) = (host.directory / folder).glob("*.container")
    model = host.write("/srv/model", "")
    os.chown(host.path(model), host.uid("tts"), 0)
    path.write_text(re.sub("=/EDIT-ME/[^:]*:/models/", f"={model}:/srv/",
                           path.read_text()))
