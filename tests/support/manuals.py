"""Real sites to crawl: Debian's HTML manuals, served by nginx on loopback.

Their pages link to real hosts, so crawl them in scope=host and without `external`.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import turbohtml

from tests.support.cli import wait_until
from tests.support.ports import free_port, is_listening
from webcrawl.extract.main.text import main_text
from webcrawl.extract.metadata import read_metadata

NGINX = shutil.which("nginx", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))


@dataclass(frozen=True)
class Manual:
    title: str
    package: str
    root: Path

    @property
    def missing(self):
        """What to install before it can be served, or ""."""
        if NGINX and (self.root / "index.html").exists():
            return ""
        return f"install Debian's nginx-light and {self.package}"


MANUALS = {
    "postgresql": Manual("PostgreSQL", "postgresql-doc-15", Path("/usr/share/doc/postgresql-doc-15/html")),
    "python": Manual("Python", "python3.11-doc", Path("/usr/share/doc/python3.11/html")),
    "jdk": Manual("JDK", "openjdk-17-doc", Path("/usr/share/doc/openjdk-17-doc/api")),
}

_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 1024; }}
http {{
    types {{ text/html html; text/css css; text/javascript js; image/svg+xml svg; image/png png; }}
    default_type application/octet-stream;
    log_format hits escape=none '$msec $status $request_uri';
    access_log access.log hits;
    log_not_found off;
    sendfile on;
    keepalive_requests 1000000;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{ listen 127.0.0.1:{port}; root "{root}"; }}
}}
"""


@dataclass(frozen=True)
class Logged:
    time: float  # as time.time()
    status: int
    target: str


class Nginx:
    def __init__(self, root, port, log):
        self.root = root
        self.port = port
        self.origin = f"http://127.0.0.1:{port}"
        self.url = self.origin + "/"
        self.start_url = self.origin + "/index.html"
        self._log = log

    @property
    def log(self):
        lines = (line.split(" ", 2) for line in self._log.read_text(errors="replace").splitlines())
        return [Logged(float(time), int(status), target) for time, status, target in lines]

    @property
    def targets(self):
        """What was requested, in order, robots.txt aside."""
        return [hit.target for hit in self.log if hit.target != "/robots.txt"]

    def clear_log(self):
        self._log.write_bytes(b"")


@contextmanager
def serve_manual(name):
    """Yields an Nginx that serves MANUALS[name]. Crawl it from `start_url`."""
    manual = MANUALS[name]
    if manual.missing:
        raise FileNotFoundError(manual.missing)
    with tempfile.TemporaryDirectory(prefix="webcrawl-nginx-") as temporary:
        folder, port = Path(temporary), free_port()
        (folder / "nginx.conf").write_text(_CONFIG.format(port=port, root=manual.root))
        process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        try:
            wait_until(lambda: process.poll() is not None or is_listening(port))
            assert process.poll() is None, "nginx did not start"
            yield Nginx(manual.root, port, folder / "access.log")
        finally:
            process.terminate()
            process.wait()


def main_text_of(path):
    tree = turbohtml.parse(path.read_bytes())
    return main_text(tree, read_metadata(tree, []))
