"""Tunes memory management for a crawl. It imports little, so that it can go before anything else."""

import gc


def collect_rarely(*, is_loading: bool = False) -> None:
    """By default the collector walks the modules again and again, as they load and for the whole crawl."""
    gc.freeze()
    # The older generations must have their turn too: a parsed robots.txt is a cycle that dies late.
    gc.set_threshold(300_000 if is_loading else 50_000, 1, 1)


def keep_freed_memory() -> None:
    """glibc would hand a large page's memory back to the kernel, and fault it in again for the next.

    It keeps twice the size of the largest block that was freed: see M_MMAP_THRESHOLD in mallopt(3).
    """
    bytes(24 << 20)
