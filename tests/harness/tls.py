"""HTTPS for servers on loopback."""

import ssl
from pathlib import Path
from socketserver import TCPServer

from .process import run


def self_signed(folder: Path, subject: str = "IP:127.0.0.1") -> Path:
    """A new certificate, which is its own authority. Its key is beside it."""
    folder.mkdir(exist_ok=True)
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", "/CN=test", "-addext", f"subjectAltName={subject}",
        "-keyout", "certificate.key", "-out", "certificate.pem", cwd=folder)
    return folder / "certificate.pem"


def secure(server: TCPServer, certificate: Path) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    server.socket = context.wrap_socket(server.socket, server_side=True)
