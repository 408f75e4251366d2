"""Starts `python -m scrapy` as a fork of a process that has the modules loaded, which saves most of a second."""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import warnings
from pathlib import Path

_LOADED = """tests.support.warm scrapy.cmdline scrapy.crawler scrapy.commands.parse scrapy.commands.shell
scrapy.commands.check scrapy.core.engine scrapy.extensions.feedexport scrapy.linkextractors aiohttp ada_url msgspec
protego sqlite3 turbohtml turbohtml.detect uvloop zstandard numpy webcrawl.spiders.site
webcrawl.commands.audit webcrawl.commands.export webcrawl.transport.transport webcrawl.output.feeds
webcrawl.extensions.summary webcrawl.pipelines.edges scrapy.utils.test langcodes rapidfuzz
webcrawl.analysis.audit.files webcrawl.analysis.report.data webcrawl.analysis.diff.showing webcrawl.sources.folder"""


def _run(args, folder, env, paths):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate(paths, 1):
        os.dup2(os.open(path, os.O_WRONLY), number)
    sys.dont_write_bytecode = False
    sys.path[:0] = [str(folder), *env["PYTHONPATH"].split(os.pathsep)]
    warnings.filterwarnings("error", category=DeprecationWarning, module="webcrawl")
    if "STUB_NETWORK" in env:
        runpy.run_path(str(Path(__file__).with_name("stub_network") / "sitecustomize.py"))
    sys.argv = ["scrapy", *args]
    runpy.run_module("scrapy", run_name="__main__", alter_sys=True)


class WarmProcess:
    """The part of Popen that the tests use."""

    def __init__(self, args, folder, env, paths):
        self.args = args
        context = multiprocessing.get_context("forkserver")  # not on import, as Windows has none
        context.set_forkserver_preload(_LOADED.split())
        self._process = context.Process(target=_run, args=(args, folder, env, paths))
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()
