"""The merge and the checks. Reads files and variables only through what it is handed."""
