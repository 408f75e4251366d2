"""Sets the garbage collector for a crawl. It imports little, so that it can go before anything else."""

import gc


def collect_rarely() -> None:
    """By default the collector walks the modules again and again, as they load and for the whole crawl."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
