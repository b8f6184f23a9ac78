"""Backfill, repair and checks, run beside Nova."""
