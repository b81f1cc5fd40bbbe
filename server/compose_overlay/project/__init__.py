"""Finds jobs and tasks on disk and runs the core over them."""
