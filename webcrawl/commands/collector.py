"""Sets the garbage collector for a crawl. It imports little, so that it can go before anything else."""

import gc


def collect_rarely(*, is_loading: bool = False) -> None:
    """By default the collector walks the modules again and again, as they load and for the whole crawl."""
    gc.freeze()
    # The older generations must have their turn too: a parsed robots.txt is a cycle that dies late.
    gc.set_threshold(300_000 if is_loading else 50_000, 1, 1)
