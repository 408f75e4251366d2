"""The project's Scrapy settings. docs/options.md says what they mean here."""

from webcrawl.defaults import *  # noqa: F403 (USER_AGENT and others, which may be set anew below)
from webcrawl.system import EVENT_LOOP

# A limit that you set here cuts every spider's own requests too. The default, 3, bounds only what rules follow.
del DEPTH_LIMIT  # noqa: F821

BOT_NAME = "webcrawl"
SPIDER_MODULES = ["webcrawl.spiders"]
NEWSPIDER_MODULE = "webcrawl.spiders"
COMMANDS_MODULE = "webcrawl.commands"
ASYNCIO_EVENT_LOOP = EVENT_LOOP
LOG_LEVEL = "WARNING"
LOG_VERSIONS: list[str] = []

# For components of your own. Those in webcrawl/engine/addon.py run beside them.
DOWNLOADER_MIDDLEWARES: dict[str, int] = {}
SPIDER_MIDDLEWARES: dict[str, int] = {}
ITEM_PIPELINES: dict[str, int] = {}
EXTENSIONS: dict[str, int] = {}
