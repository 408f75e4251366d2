"""A picture for print: the network of several sites, or the radial tree of one."""

from webcrawl.analysis.pictures.svg import svg_lines
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.tables.sites import By, Sites, is_a_web
from webcrawl.output.destination import Destination


def export_picture(tables: Tables, destination: Destination, by: By | None = None) -> None:
    if by or is_a_web(tables):
        from webcrawl.analysis.pictures.network import draw_network

        drawing = draw_network(Sites(tables, by or "host"))
    else:
        from webcrawl.analysis.pictures.radial import draw_radial

        drawing = draw_radial(tables)
    destination.write_lines(svg_lines(drawing))
