"""What runs inside Neutron."""

import sys

if sys.version_info < (3, 10):
    # Here, as this is the last of our packages that alembic imports before it reads the revisions.
    from nova_port_lock.neutron.db.migrations import python39

    python39.postpone_annotations()
