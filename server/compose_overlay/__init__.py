"""Checks and previews for Harbor task Compose files and the overlays merged onto them."""

__version__ = "0.1.0"
