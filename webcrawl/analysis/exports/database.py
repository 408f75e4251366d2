"""All the tables in one DuckDB file, for other tools."""

from webcrawl.analysis.audit.kinds import Selection
from webcrawl.analysis.audit.problems import find_problems, sorted_problems
from webcrawl.analysis.tables.public import add_view, sorted_links
from webcrawl.analysis.tables.queries import NAMES
from webcrawl.analysis.tables.session import Tables
from webcrawl.output.destination import Destination
from webcrawl.output.duck import literal


def export_database(tables: Tables, destination: Destination, selection: Selection) -> None:
    path = tables.duck.new_path()
    # An old storage format, for the DuckDB inside other tools. A group of rows must fit in memory.
    tables.execute(
        f"ATTACH {literal(str(path))} AS exported (TYPE duckdb, STORAGE_VERSION 'v1.2.0', ROW_GROUP_SIZE 8192)"
    )
    find_problems(tables, selection)
    sorted_problems(tables).store_as("exported.problems")
    sorted_links(tables).store_as("exported.links")
    for name in (name for name in NAMES if name not in ("problems", "links")):
        add_view(tables, name)
        tables.table(f"FROM {name}").store_as(f"exported.{name}")
    tables.execute("CHECKPOINT exported; DETACH exported")
    destination.copy(path)
