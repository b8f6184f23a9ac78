"""What stands between a request and Neutron's plugins. Internal: any release may reshape it.

`resources/` says what is protected, in one declaration for each resource. This folder is the
machinery that all of them share: a guard finds holders, and the gate decides what comes of that.
"""
