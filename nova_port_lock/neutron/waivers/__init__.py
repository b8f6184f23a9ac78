"""Waivers: narrow, personal and short-lived ways past a lock, kept on record. Internal."""
