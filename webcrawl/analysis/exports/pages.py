"""A row for every URL that the run met."""

from webcrawl.analysis.tables.public import sorted_pages
from webcrawl.analysis.tables.session import Tables
from webcrawl.output.destination import Destination
from webcrawl.output.writers import write_table


def export_pages(tables: Tables, destination: Destination) -> None:
    is_list = destination.format == "txt"
    write_table(
        destination, tables.table("SELECT url FROM nodes ORDER BY id") if is_list else sorted_pages(tables)
    )
