"""The ways in: a wheel, a git URL and ./run. Building fetches setuptools from the package index."""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support.cli import ROOT
from tests.support.site import page

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def run(*command, cwd, status=0, **env):
    ours = ("PYTHONPATH", "SCRAPY_SETTINGS_MODULE", "PYTHONDONTWRITEBYTECODE")
    env = (
        {name: value for name, value in os.environ.items() if name not in ours} | {"no_proxy": local()} | env
    )
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=240)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def local():
    return ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")]))


def needed(lines, extras=frozenset()):
    """The installed distributions that these requirements stand on."""
    for requirement in map(Requirement, lines):
        marker = requirement.marker
        if not marker or any(marker.evaluate({"extra": extra}) for extra in {"", *extras}):
            found = distribution(requirement.name)
            yield found
            yield from needed(found.requires or [], requirement.extras)


def make_environment(folder, *more):
    """It borrows what requirements.txt names and nothing else, which saves a minute of downloading."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    lines = [line.partition("#")[0] for line in (ROOT / "requirements.txt").read_text().splitlines()]
    for found in {found.name: found for found in needed([*filter(None, lines), *more])}.values():
        for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            with suppress(FileExistsError):  # a namespace that two of them share
                (packages / name).symlink_to(found.locate_file(name))
    return folder / "bin"


@pytest.fixture
def source(tmp_path):
    """A copy, since building leaves files behind."""
    copy = tmp_path / "a clone"
    shutil.copytree(ROOT / "webcrawl", copy / "webcrawl", ignore=shutil.ignore_patterns("__pycache__"))
    for file in ROOT.iterdir():
        if file.is_file() and file.name not in (".git", "setup.py"):
            shutil.copy(file, copy)
    return copy


def as_wheel(source):
    run(*PIP, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", "dist", ".", cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    return wheel


def as_git_url(source):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@mail.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Everything"]):
        run(*git, *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
@pytest.mark.long
def test_once_installed_webcrawl_url_works_from_any_folder(tmp_path, source, serve, package):
    programs = make_environment(tmp_path / "environment")
    run(*PIP, "--python", programs / "python", "install", "--no-compile", package(source), cwd=tmp_path)
    shutil.rmtree(source)
    site = serve({"/": page("/about"), "/about": page()})

    done = run(programs / "webcrawl", site.url, cwd=tmp_path)
    assert done.stdout == f"LINK: {site.url} ==> {site.origin}/about\n"
    run(programs / "webcrawl", "report", "report.html", cwd=tmp_path)  # it needs the package's data files
    assert "/about" in (tmp_path / "report.html").read_text()


@pytest.mark.long
def test_run_mends_an_outdated_environment_and_crawls_the_test_site_though_its_port_is_taken(source):
    make_environment(source / ".venv", "pip")
    (source / ".venv/.installed-main").write_text(f"{source.resolve()}\nolder requirements\n")
    with socket.socket() as squatter:
        with suppress(OSError):  # then it is taken already
            squatter.bind(("127.0.0.1", 8000))
            squatter.listen()
        done = run("./run", cwd=source)

    assert "41 pages visited exactly once\n81 pages not visited at all\n" in done.stdout
    assert "Setting up" in done.stderr
    assert "Setting up" not in run("./run", "runs", cwd=source).stderr


def test_run_says_so_when_there_is_no_python(tmp_path, source):
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ("bash", "dirname"):
        (tools / name).symlink_to(shutil.which(name))
    assert "no Python 3.11 or newer" in run("./run", cwd=source, status=1, PATH=str(tools)).stderr
