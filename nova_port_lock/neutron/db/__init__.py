"""The tables, what reads and writes them, and their migrations."""
