"""Tells tables of data, whose rows must stay rows, from tables that only lay a page out."""

from turbohtml import Element, Node

_PARTS = "caption,thead,tbody,tfoot,tr,th,td"
_MAX_COLUMNS = 50  # so that a huge span cannot multiply the size of a table
_LONG_CELL = 500  # characters


def tidy_tables(root: Node) -> None:
    """A layout table becomes plain blocks, or a whole text would run together on one line."""
    for grid in root.select("div.summary-table,div.details-table,div[role=table]"):
        _make_table(grid)
    for table in reversed(root.select("table")):  # the inner ones first
        if _is_layout(table):
            for part in [part for part in table.select(_PARTS) if part.closest("table") == table]:
                part.tag = "div"
            table.tag = "div"
            continue
        _fill_grid(table)
        if caption := table.select_one("caption"):  # turbohtml's plain text leaves a caption out
            table.insert_before(caption.extract())
            caption.tag = "p"


def _make_table(grid: Element) -> None:
    """Some tables are made of divs: with roles, or as in Javadoc, one cell after the other with the headers first."""
    rows = [row.select("[role=cell],[role$=header]") for row in grid.select("[role=row]")]
    cells = [cell for cell in grid.children if isinstance(cell, Element)]
    if not rows and (width := sum(cell.has_class("table-header") for cell in cells)):
        rows = [cells[start : start + width] for start in range(0, len(cells), width)]
    if not rows:
        return
    table = Element("table")
    for row in rows:
        for cell in row:
            cell.tag = "th" if cell.matches(".table-header,[role=columnheader]") else "td"
        table.append(Element("tr", children=[cell.extract() for cell in row]))
    grid.replace_with(table)


def _fill_grid(table: Element) -> None:
    """Puts empty cells under each span and at the end of short rows, as Markdown has neither."""
    rows = [[cell for cell in row.children if isinstance(cell, Element)] for row in table.select("tr")]
    if len(set(map(len, rows))) < 2 and not table.select_one("[colspan],[rowspan]"):
        return
    ends: dict[int, int] = {}  # for each column, the first row that no cell from above covers
    widths = []
    for number, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while ends.get(column, 0) > number:
                cell.insert_before(Element("td"))
                column += 1
            across = _span(cell, "colspan", max(_MAX_COLUMNS - column, 1))
            if (down := _span(cell, "rowspan", len(rows))) > 1 and column < _MAX_COLUMNS:
                ends |= dict.fromkeys(range(column, column + across), number + down)
            for _ in range(across - 1):
                cell.insert_after(Element("td"))
            column += across
        widths.append(column)
    widest = max(widths, default=0)
    for row, width in zip(table.select("tr"), widths, strict=True):
        row.extend(Element("td") for _ in range(min(widest, _MAX_COLUMNS) - width))


def _span(cell: Element, name: str, most: int) -> int:
    written = (cell.attr(name) or "").strip()
    cell.attrs.pop(name, None)
    return min(max(int(written[:6]), 1), most) if written.isdecimal() else 1


def _is_layout(table: Element) -> bool:
    if table.matches("[role=presentation],[role=none],.highlighttable") or table.select_one("table,h1,h2"):
        return True
    if table.select_one("th"):
        return False
    if not table.select_one("td + td") or (table.select_one("pre") and len(table.select("tr")) < 2):
        return True
    return any(len(cell.text) > _LONG_CELL for cell in table.select("td:has(p ~ p, br ~ br, div)"))
