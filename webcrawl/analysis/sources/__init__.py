"""Finds the line in a site's Markdown, reST or templates that wrote a link, whatever generator built it."""
