"""Every writing route and server action of Nova, in any supported release.

All are listed, as only reading one tells whether it is a network call.
"""

from tests.functional.census.classes import actions, harmless, held, left_open, on

_SERVER = "POST /servers/{id}/action "
_NOVAS_PORT = "The addresses of a port that Nova made"
_NOVAS_RULE = "Nova's own lock refuses the owner, and lets an admin through"

# An old name for /servers, with the same controller.
ALIASES = {"/os-volumes_boot": "/servers"}

ENTRIES = [
    held(
        "A locked server's groups and addresses",
        *actions(_SERVER, "addSecurityGroup removeSecurityGroup addFixedIp"),
        *actions(_SERVER, "addFloatingIp removeFloatingIp"),
    ),
    held("A locked server's addresses", _SERVER + "removeFixedIp", releases="That fixed IP"),
    held("As through Neutron", "DELETE /os-floating-ips/{id}", releases="The floating IP"),
    held("As through Neutron", "DELETE /os-security-group-rules/{id}"),
    held(
        "Another server can't take a locked server's VIP or subport",
        "POST /servers",
        "POST /servers/{id}/os-interface",
    ),
    left_open(
        "An admin deletes the server, or detaches its port",
        _NOVAS_RULE,
        "DELETE /servers/{id}",
        _SERVER + "forceDelete",
        "DELETE /servers/{id}/os-interface/{id}",
        releases=_NOVAS_PORT,
    ),
    left_open(
        "An admin stops, rebuilds, shelves or moves the server",
        "Nova's own lock or its policy refuses the owner. The ports stay with the server",
        *actions(_SERVER, "os-stop pause suspend reboot rebuild rescue trigger_crash_dump"),
        *actions(_SERVER, "shelve shelveOffload unshelve resize confirmResize revertResize"),
        *actions(_SERVER, "migrate os-migrateLive evacuate"),
        "DELETE /servers/{id}/migrations/{id}",
        "POST /servers/{id}/migrations/{id}/action force_complete",
    ),
    left_open("Unlocking the server", "It is the way out", _SERVER + "unlock"),
    left_open(
        "An event that tells Nova that a port is gone",
        "Policy keeps it for Neutron and admins",
        "POST /os-server-external-events",
    ),
    harmless(
        "It adds something in Neutron, or renames a group",
        "POST /os-floating-ips",
        "POST /os-security-group-rules",
        *on("/os-security-groups", "POST PUT"),
    ),
    harmless("As through Neutron", "DELETE /os-security-groups/{id}"),
    harmless(
        "It writes nothing to Neutron",
        "PUT /servers/{id}",
        *actions(_SERVER, "lock os-start unpause resume unrescue restore os-resetState"),
        *actions(_SERVER, "changePassword createBackup createImage injectNetworkInfo"),
        *actions(_SERVER, "os-getConsoleOutput os-getRDPConsole os-getSPICEConsole"),
        *actions(_SERVER, "os-getSerialConsole os-getVNCConsole"),
        *on("/servers/{id}/metadata"),
        "PUT /servers/{id}/metadata",
        *on("/servers/{id}/tags", "PUT DELETE"),
        "PUT /servers/{id}/tags",
        "DELETE /servers/{id}/tags",
        "DELETE /servers/{id}/os-server-password",
        "POST /servers/{id}/remote-consoles",
        *on("/servers/{id}/os-volume_attachments"),
        *on("/servers/{id}/shares", "POST DELETE"),
        *on("/flavors"),
        *actions("POST /flavors/{id}/action ", "addTenantAccess removeTenantAccess"),
        *on("/flavors/{id}/os-extra_specs"),
        "DELETE /images/{id}",
        *on("/images/{id}/metadata"),
        "PUT /images/{id}/metadata",
        *on("/os-aggregates"),
        *actions("POST /os-aggregates/{id}/action ", "add_host remove_host set_metadata"),
        "POST /os-aggregates/{id}/images",
        *on("/os-assisted-volume-snapshots", "POST DELETE"),
        "PUT /os-hosts/{id}",
        *on("/os-keypairs", "POST DELETE"),
        "PUT /os-quota-class-sets/{id}",
        *on("/os-quota-sets", "PUT DELETE"),
        *on("/os-server-groups", "POST DELETE"),
        *on("/os-services", "PUT DELETE"),
        *on("/os-snapshots", "POST DELETE"),
        *on("/os-volumes", "POST DELETE"),
    ),
    harmless(
        "Nova has removed it, and answers with an error",
        _SERVER + "resetNetwork",
        *on("/servers/{id}/consoles", "POST DELETE"),
        *on("/os-agents"),
        *on("/os-baremetal-nodes", "POST DELETE"),
        *actions("POST /os-baremetal-nodes/{id}/action ", "add_interface remove_interface"),
        *on("/os-cells"),
        "POST /os-cells/sync_instances",
        "POST /os-certificates",
        *on("/os-cloudpipe", "POST PUT"),
        *actions("POST /os-fixed-ips/{id}/action ", "reserve unreserve"),
        *on("/os-floating-ip-dns", "PUT DELETE"),
        *on("/os-floating-ip-dns/{id}/entries", "PUT DELETE"),
        *on("/os-floating-ips-bulk", "POST PUT"),
        *on("/os-networks", "POST DELETE"),
        "POST /os-networks/add",
        *actions("POST /os-networks/{id}/action ", "associate_host disassociate"),
        *actions("POST /os-networks/{id}/action ", "disassociate_host disassociate_project"),
        *on("/os-security-group-default-rules", "POST DELETE"),
        *on("/os-tenant-networks", "POST DELETE"),
    ),
]
# Only older releases have these: the flavor routes once more, as actions.
RETIRED = harmless(
    "It writes nothing to Neutron", *actions("POST /flavors/{id}/action ", "create update delete")
)
ENTRIES.append(RETIRED)
