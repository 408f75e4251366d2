import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.support.cli import ROOT, wait_until
from tests.support.gate import flat_site
from tests.support.ports import free_port, is_listening


def test_a_deployed_job_crawls_to_the_end(cli, serve, cluster, tmp_path):
    routes, edges = flat_site(10)
    site, store, port = serve(routes), cluster.new_database(), free_port()
    api, project, server = f"http://127.0.0.1:{port}/", tmp_path / "project", tmp_path / "server"
    shutil.copytree(ROOT / "webcrawl", project / "webcrawl")
    for name in ("pyproject.toml", "requirements.txt", "README.md", "scrapy.cfg"):
        (project / name).write_text((ROOT / name).read_text().replace("http://localhost:6800/", api))
    server.mkdir()
    (server / "scrapyd.conf").write_text(
        f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {port}\npoll_interval = 0.2\n"
    )
    env = {
        name: value for name, value in cli.env.items() if name not in ("PYTHONPATH", "SCRAPY_SETTINGS_MODULE")
    }
    programs = Path(sys.executable).parent

    def call(endpoint, **form):
        with build_opener(ProxyHandler({})).open(api + endpoint, urlencode(form).encode() or None) as answer:
            return json.load(answer)

    scrapyd = subprocess.Popen([programs / "scrapyd"], cwd=server, env=env, stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: is_listening(port), 60)
        subprocess.run([programs / "scrapyd-deploy"], cwd=project, env=env, check=True)
        job = call("schedule.json", project="webcrawl", spider="site", start_url=site.url, store=store)
        assert job["status"] == "ok", job
        wait_until(lambda: call("listjobs.json")["finished"], 60)
    finally:
        scrapyd.terminate()
        scrapyd.wait()
    assert sorted(site.targets) == sorted(routes)
    assert len(cli.export("links", "--store", store)) == len(edges)
    assert "finished" in cli("runs", "--store", store).stdout
