"""A page's main text: which blocks belong to it, and how they are written as plain text and as Markdown."""
