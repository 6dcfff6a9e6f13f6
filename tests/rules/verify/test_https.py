"""Tests which certificate authorities verify trusts, using self-signed certificates."""

import ssl
import subprocess

import pytest

from .servers import Speaker
from .test_words import SENTENCE, Transcriber

UNTRUSTED, UNREADABLE = "not trusted", "no certificate in PEM form can be read from"


def make_certificate(directory, name, address="127.0.0.1"):
    directory.mkdir(exist_ok=True)
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-subj", f"/CN={name}", "-addext",
                    f"subjectAltName=IP:{address}", "-keyout", f"{name}.key",
                    "-out", f"{name}.pem"],
                   cwd=directory, check=True, capture_output=True)


def secured(server, directory, name="own"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(directory / f"{name}.pem", directory / f"{name}.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http", "https")
    return server


def verify(host, server, *args, **options):
    """Run verify with a long --wait, so that retrying a rejected certificate times the test out."""
    return host.report("verify", "--url", server.url, "--engine", "generic", "--runs", 1,
                       "--text", SENTENCE, "--max-rtf", 1000, "--wait", 3000, *args, **options)


@pytest.mark.parametrize("args, env, refusal", [
    ([], {}, UNTRUSTED),
    (["--ca-file", "ca/own.pem"], {}, None),
    ([], {"CURL_CA_BUNDLE": "ca/own.pem"}, None),
    ([], {"SSL_CERT_FILE": "ca/own.pem"}, None),
    ([], {"SSL_CERT_DIR": "ca"}, None),
    ([], {"CURL_CA_BUNDLE": "", "SSL_CERT_FILE": "ca/own.pem"}, None),
    (["--ca-file", "other.pem"], {"CURL_CA_BUNDLE": "ca/own.pem", "SSL_CERT_DIR": "ca"}, UNTRUSTED),
    ([], {"CURL_CA_BUNDLE": "other.pem", "SSL_CERT_FILE": "ca/own.pem"}, UNTRUSTED),
    (["--ca-file", "other.key"], {}, f"{UNREADABLE} other.key"),
    ([], {"SSL_CERT_FILE": "absent"}, f"{UNREADABLE} absent"),
])
def test_the_authority_comes_from_the_option_or_curls_variables(host, tmp_path, args, env, refusal):
    make_certificate(tmp_path / "ca", "own")
    make_certificate(tmp_path, "other")
    subprocess.run(["openssl", "rehash", tmp_path / "ca"], check=True)
    # A constructed host has no CA certificates of its own.
    host.write("/etc/ssl/certs/ca-certificates.crt", (tmp_path / "other.pem").read_text())
    with secured(Speaker("generic"), tmp_path / "ca") as server:
        report = verify(host, server, *args, env=env)

    assert (report.returncode, bool(server.requests)) == ((1, False) if refusal else (0, True))
    assert not refusal or refusal in report.rule("verify.speech")["message"]


def test_a_trusted_certificate_for_another_name_is_refused(host, tmp_path):
    make_certificate(tmp_path, "own", "127.0.0.2")
    with secured(Speaker("generic"), tmp_path) as server:
        report = verify(host, server, "--ca-file", "own.pem")

    assert "for another name" in report.rule("verify.speech")["message"] and server.requests == []


def test_the_transcriber_is_held_to_the_same_authority(host, tmp_path):
    make_certificate(tmp_path, "own")
    make_certificate(tmp_path, "other")
    with Speaker("generic") as engine, secured(Transcriber(), tmp_path) as transcriber:
        untrusted, trusted = (
            verify(host, engine, "--transcriber", transcriber.url, "--ca-file", file)
            for file in ("other.pem", "own.pem"))

    assert (untrusted.returncode, untrusted.rules("fail", "unknown")) == (3, {"verify.words"})
    assert "--ca-file" in untrusted.rule("verify.words")["message"]
    assert (trusted.status("verify.words"), len(transcriber.posts())) == ("pass", 1)


def test_a_file_that_is_not_there_is_bad_usage(host):
    with Speaker() as server:
        result = host.run("verify", "--url", server.url, "--ca-file", "absent")

    assert (result.returncode, server.requests) == (2, [])
    assert "--ca-file: absent: No such file" in result.stderr
