"""Find what a request would change, and which locks hold that. The gate decides what comes of it.

`resources/` has one file for each protected resource. The rest is what they all speak in.
"""
