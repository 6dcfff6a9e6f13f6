"""Compose files as a user might have written them."""

from hosts import written

KOKORO = "ghcr.io/remsky/kokoro-fastapi-gpu"


def reserve(*keys):
    return "deploy: {resources: {reservations: {devices: [{%s}]}}}" % ", ".join(keys)


NVIDIA = reserve("driver: nvidia", "count: all", "capabilities: [gpu]")
CDI = reserve("driver: cdi", "device_ids: [nvidia.com/gpu=0]", "capabilities: [gpu]")


def service(*lines, image="localhost/tts"):
    """Return a Compose file with one service. The given lines start at line 4."""
    return "\n    ".join(["services:\n  tts:", f"image: {image}", *lines]) + "\n"


def audit(host, *lines, args=(), **options):
    return written.audit(host, service(*lines, **options), *args, name="compose.yaml")


def troubles(host, *lines, **options):
    return written.troubles(audit(host, *lines, **options))
