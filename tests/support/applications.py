"""WordPress, MediaWiki and DokuWiki from Debian's packages, each with a little content, on loopback."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.cli import wait_until
from tests.support.ports import free_port, is_listening

SHARE = Path("/usr/share")
PASSWORD = "a-test-password"
ARTICLES = range(1, 13)
_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
# PHP's own server has no rewrite rules. This sends it the pretty URLs, and logs every request.
_ROUTER = """<?php file_put_contents(getenv('HITS'), $_SERVER['REQUEST_URI'] . "\\n", FILE_APPEND);
$file = $_SERVER['DOCUMENT_ROOT'] . strtok($_SERVER['REQUEST_URI'], '?');
if (!getenv('PRETTY') || file_exists($file)) return false;
unset($_SERVER['PATH_INFO']); $_SERVER['PHP_SELF'] = '/index.php';
chdir($_SERVER['DOCUMENT_ROOT']); require 'index.php';
"""


@dataclass
class Application:
    folder: Path
    port: int

    @property
    def origin(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def url(self):
        return self.origin + "/"

    def take_hits(self):
        hits = (self.folder / "hits").read_text().split()
        (self.folder / "hits").write_text("")
        return hits

    def php(self, *args, code=None):
        env = os.environ | {"MW_CONFIG_FILE": str(self.folder / "LocalSettings.php")}
        done = subprocess.run(
            ["php", *args], input=code, cwd=self.folder, env=env, text=True, capture_output=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def in_wordpress(self, code, before=""):
        return self.php(
            code=f"<?php {before} $_SERVER['HTTP_HOST'] = '127.0.0.1'; require 'www/wp-load.php'; {code}"
        )


@contextmanager
def _running(*command, **env):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | env, start_new_session=True, **quiet) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def _served(app, root, **env):
    (app.folder / "router.php").write_text(_ROUTER)
    (app.folder / "hits").touch()
    command = (
        "php",
        "-d",
        "opcache.enable_cli=1",
        "-S",
        f"127.0.0.1:{app.port}",
        "-t",
        root,
        app.folder / "router.php",
    )
    with _running(*command, HITS=str(app.folder / "hits"), PHP_CLI_SERVER_WORKERS="2", **env):
        wait_until(lambda: is_listening(app.port))
        yield app


def _new(name, folder, *programs):
    if not (
        (SHARE / name).is_dir() and all(shutil.which(program, path=_PATH) for program in ("php", *programs))
    ):
        pytest.skip(f"install Debian's {name}, with the packages that .ci/run lists")
    return Application(folder, free_port())


def _copy(source, target):
    subprocess.run(["cp", "-rL", source, target], stderr=subprocess.DEVNULL)  # some links lead nowhere


@contextmanager
def dokuwiki(folder):
    app = _new("dokuwiki", folder)
    for source, name in (
        (SHARE / "dokuwiki", "www"),
        ("/etc/dokuwiki", "conf"),
        ("/var/lib/dokuwiki/data", "data"),
    ):
        _copy(source, folder / name)
    (folder / "www/inc/preload.php").write_text(f"<?php define('DOKU_CONF', '{folder}/conf/');")
    settings = f"'savedir' => '{folder}/data', 'useacl' => 0, 'updatecheck' => 0, 'indexdelay' => 0"
    (folder / "conf/local.php").write_text(f"<?php $conf = [{settings}] + $conf;")
    for n in ARTICLES:
        (folder / f"data/pages/note{n}.txt").write_text(
            f"====== Note {n} ======\nOn {n}. [[note{n % 12 + 1}]]\n"
        )
    (folder / "data/pages/start.txt").write_text("====== Notes ======\n[[note1]] [[note6]] [[unwritten]]\n")
    with _served(app, folder / "www"):
        yield app


@contextmanager
def mediawiki(folder):
    app, scripts = _new("mediawiki", folder), SHARE / "mediawiki/maintenance"
    options = {
        "dbtype": "sqlite",
        "dbpath": folder,
        "confpath": folder,
        "server": app.origin,
        "scriptpath": "",
    }
    options |= {"skins": "Vector", "pass": PASSWORD}
    app.php(
        scripts / "install.php", *(f"--{name}={value}" for name, value in options.items()), "Wiki", "Admin"
    )
    texts = {f"Note {n}": f"On {n}. [[Note {n % 12 + 1}]]" for n in ARTICLES} | {
        "Main Page": "[[Note 1]] [[Unwritten]]"
    }
    for title, text in texts.items():
        (folder / f"{title}.txt").write_text(text)
    app.php(scripts / "importTextFiles.php", "--overwrite", *(f"{title}.txt" for title in texts))
    with (folder / "LocalSettings.php").open(
        "a"
    ) as settings:  # the cache holds links to notes not yet written
        settings.write("$wgParserCacheType = CACHE_NONE;")
    with _served(app, SHARE / "mediawiki", MW_CONFIG_FILE=str(folder / "LocalSettings.php")):
        yield app


@contextmanager
def wordpress(folder):
    app, socket = _new("wordpress", folder, "mariadbd"), folder / "sock"
    _copy(SHARE / "wordpress", folder / "www")
    constants = {"DB_NAME": "test", "DB_USER": "root", "DB_PASSWORD": "", "DB_HOST": f"localhost:{socket}"}
    constants |= {"WP_HOME": app.origin, "WP_SITEURL": app.origin, "WP_DEFAULT_THEME": "twentytwentyone"}
    constants |= {"WP_HTTP_BLOCK_EXTERNAL": "1", "DISABLE_WP_CRON": "1"}
    defined = "".join(f"define('{name}', '{value}');" for name, value in constants.items())
    (folder / "www/wp-config.php").write_text(
        f"<?php {defined} $table_prefix = 'wp_'; require ABSPATH . 'wp-settings.php';"
    )
    database = ("--no-defaults", f"--datadir={folder}/db", *["--user=root"] * (os.geteuid() == 0))
    subprocess.run(["mariadb-install-db", *database], check=True, capture_output=True)
    with ExitStack() as stack:
        server = (
            f"--socket={socket}",
            "--skip-networking",
            "--skip-grant-tables",
            "--innodb-flush-log-at-trx-commit=0",
        )
        stack.enter_context(_running(shutil.which("mariadbd", path=_PATH), *database, *server))
        wait_until(socket.exists, 60)
        app.in_wordpress(
            f"require 'www/wp-admin/includes/upgrade.php';"
            f"wp_install('Blog', 'admin', 'a@a.invalid', true, '', '{PASSWORD}');",
            before="define('WP_INSTALLING', true); function wp_new_blog_notification() {}",
        )
        app.in_wordpress(
            """$wp_rewrite->set_permalink_structure('/%postname%/'); flush_rewrite_rules(false);
            foreach (range(1, 12) as $n) {
                $post = wp_insert_post(['post_title' => "Note $n", 'post_content' => "On $n.", 'post_author' => 1,
                    'post_status' => 'publish', 'post_date' => "2024-05-$n 12:00:00"]);
                foreach (range(1, 5) as $k)
                    wp_insert_comment(['comment_post_ID' => $post, 'comment_content' => "Reply $k",
                    'comment_author' => "Reader $k", 'comment_date' => "2024-06-$n 12:0$k:00"]);
            }""".replace("-$n ", '-" . sprintf("%02d", $n) . " ')
        )
        yield stack.enter_context(_served(app, folder / "www", PRETTY="1"))
