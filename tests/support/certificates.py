"""Certificates for test servers."""

import ssl
import subprocess
from itertools import pairwise


def certified(folder, *chain):
    """A server's context with the last of these certificates, each of which the one before it has signed."""
    for issuer, name in pairwise(["", *chain]):
        command = (
            f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN={name}"
        )
        command += f" -addext subjectAltName=IP:127.0.0.1,DNS:a.test -keyout {name}.key -out {name}.pem"
        command += f" -CA {issuer}.pem -CAkey {issuer}.key" * bool(issuer)
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / f"{name}.pem", folder / f"{name}.key")
    return context
