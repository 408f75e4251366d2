"""What `webcrawl --help` says. It imports nothing, so it answers at once."""

COMMANDS = {
    "audit": "find what is wrong with a site or a build folder",
    "report": "write a crawl as one HTML file: its tree, problems and changes",
    "export": "write a crawl's links, pages, corpus, sites, graph, picture, tree, sitemap or database",
    "sql": "ask a crawl a question in SQL",
    "search": "list the pages whose text holds some words",
    "path": "show a shortest click path between two pages",
    "diff": "list what changed between two runs",
    "runs": "list a crawl's runs, or drop the old ones",
    "crawl": "what `webcrawl URL` is short for",
    "runspider": "crawl with a spider of your own",
    "testserver": "serve a site for checking a crawler",
}
_LISTED = "\n".join(f"  {name:<12}{text}" for name, text in COMMANDS.items())

HELP = f"""\
webcrawl crawls a site, writes its link graph and finds what is wrong with it.

usage: webcrawl URL [options]
       webcrawl COMMAND [options]

Examples:
  webcrawl audit https://example.com/          broken links and other problems
  webcrawl audit public/ -O audit.md           the same for a build, with no network
  webcrawl example.com --depth 0 -O links.csv  every link of the site

Commands:
{_LISTED}

`webcrawl COMMAND -h` lists a command's options, and `webcrawl crawl -h` those of a crawl.
Options can also stand in webcrawl.toml.
"""
