"""The examples in the docs, so that tests can run them."""

import re

from tests.support.cli import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def example(page, name):
    """The Python block whose first line is `# name`."""
    (block,) = (block for block in blocks(page, "python") if block.startswith(f"# {name}\n"))
    return block


def save_example(page, name, folder):
    (folder / name).write_text(example(page, name))
