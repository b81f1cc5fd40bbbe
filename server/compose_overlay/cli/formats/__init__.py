"""The output formats of `check`. Each has a `write(results)`."""
