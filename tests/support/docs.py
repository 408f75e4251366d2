"""The examples in the docs, so that tests can run them."""

import re

from tests.support.cli import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def save_example(page, name, folder):
    """The Python block whose first line is `# name`."""
    text = (ROOT / "docs" / page).read_text()
    (folder / name).write_text(re.search(rf"```python\n(# {re.escape(name)}\n.*?)```", text, re.DOTALL)[1])
