"""Address locks: keep a floating IP, a port's IP or a gateway's, with or without a server.

Internal. What they refuse is in guards/resources/addresses.py.
"""
