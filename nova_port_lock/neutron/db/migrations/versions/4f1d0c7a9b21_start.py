"""The root that both branches grow from."""

revision = "4f1d0c7a9b21"
down_revision = None


def upgrade() -> None:
    pass
