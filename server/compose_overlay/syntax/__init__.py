"""Text to nodes with spans. Knows nothing of Compose."""
