"""Real registry servers on loopback, in a network namespace that has no other interface."""

import concurrent.futures
import contextlib
import ctypes
import fcntl
import hashlib
import json
import socket
import struct
import subprocess
import urllib.request

import rigs
from hosts import wait_until

OPEN, PRIVATE, SILENT, CLOSED = (f"127.0.0.1:{port}" for port in range(5000, 5004))
LOGIN = "reader:open-sesame"
_HTPASSWD = "reader:$2b$04$nkBEhrA2cg6i5fO8zJtDM.P4bUd2uJG2Z76LOGJWLyCGRD6j1wM8S\n"
_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1
_OCI = "application/vnd.oci.image."


def _enter_new_network():
    assert ctypes.CDLL(None).unshare(_CLONE_NEWNET) == 0
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    assert not _routes()


def _routes():
    with open("/proc/thread-self/net/route") as table:
        return table.readlines()[1:]


def _endpoint(address):
    return "127.0.0.1", int(address.partition(":")[2])


def _listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(_endpoint(address)) == 0


def _descriptor(kind, content):
    return {"mediaType": _OCI + kind, "size": len(content),
            "digest": f"sha256:{hashlib.sha256(content).hexdigest()}"}


class Registries(contextlib.ExitStack):
    """OPEN and PRIVATE serve the same images, but PRIVATE needs LOGIN. SILENT never answers.

    A network namespace belongs to a thread, so whatever must be in it is run by inside().
    """

    def __init__(self, directory):
        super().__init__()
        self.rig, self.directory = rigs.path("registry"), directory
        self._thread = self.enter_context(
            concurrent.futures.ThreadPoolExecutor(1, initializer=_enter_new_network))
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        (directory / "htpasswd").write_text(_HTPASSWD)

    def inside(self, function, *args, **options):
        return self._thread.submit(function, *args, **options).result()

    def start(self):
        self._serve(OPEN)
        self._serve(PRIVATE, auth={"htpasswd": {"realm": "test",
                                                "path": str(self.directory / "htpasswd")}})
        self.enter_context(self.inside(socket.create_server, _endpoint(SILENT)))

    def _serve(self, address, **settings):
        config = self.directory / f"{address}.yml"
        config.write_text(json.dumps({
            "version": 0.1, "http": {"addr": address}, **settings,
            "storage": {"filesystem": {"rootdirectory": str(self.directory / "store")}}}))
        with open(self.directory / f"{address}.log", "w") as log:
            command = [self.rig / "server/usr/bin/docker-registry", "serve", config]
            server = self.inside(subprocess.Popen, command, stdout=log, stderr=log, env={})
        self.enter_context(server)
        self.callback(server.kill)
        wait_until(lambda: self.inside(_listens, address))

    def requests(self):
        """The lines of OPEN's access log."""
        return [line for line in (self.directory / f"{OPEN}.log").read_text().splitlines()
                if line.startswith("127.0.0.1 ")]

    def _send(self, method, url, content=b"", kind="application/octet-stream"):
        request = urllib.request.Request(url, content, {"Content-Type": kind}, method=method)
        with self.inside(self._opener.open, request) as response:
            return response.headers

    def _push_blob(self, name, kind, content):
        blob = _descriptor(kind, content)
        upload = self._send("POST", f"http://{OPEN}/v2/{name}/blobs/uploads/")["Location"]
        self._send("PUT", f"{upload}&digest={blob['digest']}", content)
        return blob

    def _push_manifest(self, name, tag, kind, **members):
        content = json.dumps({"schemaVersion": 2, "mediaType": _OCI + kind, **members}).encode()
        manifest = _descriptor(kind, content)
        self._send("PUT", f"http://{OPEN}/v2/{name}/manifests/{tag or manifest['digest']}", content,
                   _OCI + kind)
        return manifest

    def push(self, name, tag, architecture="amd64", size=1000, **config):
        """Push an image, and return its descriptor. Its one layer claims to have `size` bytes."""
        platform = {"os": "linux", "architecture": architecture}
        layer = {**self._push_blob(name, "layer.v1.tar+gzip", b"layer"), "size": size}
        config = self._push_blob(name, "config.v1+json", json.dumps({
            **platform, "config": {"Entrypoint": ["/engine"], **config},
            "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]}}).encode())
        return {**self._push_manifest(name, tag, "manifest.v1+json", config=config, layers=[layer]),
                "platform": platform}

    def push_index(self, name, tag, *images):
        return self._push_manifest(name, tag, "index.v1+json", manifests=images)
