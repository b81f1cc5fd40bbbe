"""What one file may cost. Past a limit it is refused at once."""

MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 100
MAX_NODES = 100_000
