"""Work through a large matrix a few rows at a time."""

CACHE_ENTRIES = 2**14  # so few that their temporaries stay in the processor's cache
MEMORY_ENTRIES = 2**22  # enough for BLAS to run at full speed, in little memory


def row_batches(rows: int, width: int, entries: int | None = None) -> list[slice]:
    """Split the rows into runs that have about so many entries, or take little memory."""
    step = max(1, (entries or MEMORY_ENTRIES) // width)
    return [slice(start, start + step) for start in range(0, rows, step)]
