"""The project's Scrapy settings. docs/options.md says what they mean here."""

from webcrawl.defaults import *  # noqa: F403 (DEPTH_LIMIT, USER_AGENT and others, which may be set anew below)

BOT_NAME = "webcrawl"
SPIDER_MODULES = ["webcrawl.spiders"]
NEWSPIDER_MODULE = "webcrawl.spiders"
COMMANDS_MODULE = "webcrawl.commands"
ASYNCIO_EVENT_LOOP = "uvloop.Loop"
LOG_LEVEL = "WARNING"
LOG_VERSIONS: list[str] = []

# For components of your own. Those in webcrawl/engine/addon.py run beside them.
DOWNLOADER_MIDDLEWARES: dict[str, int] = {}
SPIDER_MIDDLEWARES: dict[str, int] = {}
ITEM_PIPELINES: dict[str, int] = {}
EXTENSIONS: dict[str, int] = {}
