"""Decode a file's bytes as text."""


def as_text(content: bytes) -> str | None:
    """Decode UTF-8, UTF-16 or cp949, and return None for anything else."""
    from charset_normalizer import from_bytes

    # With next to no sample to judge by, the library takes the first encoding that fits, and guesses at nothing.
    reading = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=["utf_8", "utf_16", "cp949"],
        preemptive_behaviour=False,
    ).best()
    return None if reading is None or "\0" in str(reading) else str(reading)
