"""The contract branch, which neutron-db-manage requires."""

revision = "9be35a60c8d4"
down_revision = "4f1d0c7a9b21"
branch_labels = ("contract",)


def upgrade() -> None:
    pass
