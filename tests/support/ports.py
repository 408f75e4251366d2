"""Loopback ports for servers that cannot pick their own, and for hosts that must be dead."""

import socket
from contextlib import contextmanager


@contextmanager
def refusing_port():
    """Bound but not listening: connections are refused, and no other test can take it meanwhile."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def free_port():
    with refusing_port() as port:
        return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
