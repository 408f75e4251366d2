"""Loaded into a crawler by tests/support/network.py: no name is looked up and nothing leaves loopback."""

import errno
import ipaddress
import json
import os
import socket
from pathlib import Path

import uvloop

_plan = json.loads(os.environ["STUB_NETWORK"])
_getaddrinfo = socket.getaddrinfo
_connect = socket.socket.connect
_create_connection = uvloop.Loop.create_connection


def _note(*event):
    with Path(_plan["log"]).open("a") as log:
        log.write(json.dumps(event) + "\n")


def _addresses(name):
    try:
        return [str(ipaddress.ip_address(name))]
    except ValueError:
        _note("lookup", name)
    if name.rpartition(".")[2] == "localhost":
        return ["127.0.0.1"]
    answers = _plan["names"].get(name, [[_plan["public"]]])
    answer = answers.pop(0) if len(answers) > 1 else answers[0]
    if answer == "SERVFAIL":
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")
    if not answer:
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return answer


def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
    return [
        info
        for address in _addresses(host.decode() if isinstance(host, bytes) else host)
        for info in _getaddrinfo(address, port, 0, type, proto, socket.AI_NUMERICHOST)
    ]


def connect(self, address):
    _note("connect", *address[:2])
    if self.family != socket.AF_INET:
        raise ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused")
    return _connect(self, ("127.0.0.1", _plan["port"]))


async def loop_getaddrinfo(self, host, port, **options):
    return getaddrinfo(host, port, **options)


async def create_connection(self, protocol_factory, host=None, port=None, **options):
    # Given a host, libuv would connect by itself, past the stub.
    if host is not None:
        raise RuntimeError("the stub network only carries connections made by socket.connect")
    return await _create_connection(self, protocol_factory, **options)


socket.getaddrinfo = getaddrinfo
socket.socket.connect = connect
uvloop.Loop.getaddrinfo = loop_getaddrinfo
uvloop.Loop.create_connection = create_connection
