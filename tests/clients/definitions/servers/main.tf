# A server for each change that goes through Nova. Each makes its own once `changed` is true.

variable "changed" { type = bool }

locals {
  names = ["name", "tags", "metadata", "flavor", "power", "password", "groups", "replace"]
  now   = { for name in local.names : name => var.changed ? name : "" }
}

data "openstack_networking_network_v2" "public" { name = "public" }

resource "openstack_networking_network_v2" "plain" {}

resource "openstack_networking_subnet_v2" "plain" {
  network_id = openstack_networking_network_v2.plain.id
  cidr       = "10.9.0.0/24"
}

resource "openstack_networking_router_v2" "edge" {
  external_network_id = data.openstack_networking_network_v2.public.id
}

resource "openstack_networking_router_interface_v2" "edge" {
  router_id = openstack_networking_router_v2.edge.id
  subnet_id = openstack_networking_subnet_v2.plain.id
}

resource "openstack_networking_secgroup_v2" "web" { name = "web" }

resource "openstack_compute_instance_v2" "each" {
  for_each        = local.now
  name            = each.value == "name" ? "renamed" : each.key
  image_name      = "tiny"
  flavor_name     = each.value == "flavor" ? "large" : "small"
  tags            = each.value == "tags" ? ["new"] : null
  metadata        = each.value == "metadata" ? { role = "new" } : null
  power_state     = each.value == "power" ? "shutoff" : "active"
  admin_pass      = each.value == "password" ? "correct horse" : null
  user_data       = each.value == "replace" ? "new" : null
  security_groups = each.value == "groups" ? ["default", openstack_networking_secgroup_v2.web.name] : ["default"]
  network { uuid = openstack_networking_subnet_v2.plain.network_id }
}

# Apart from the others, whose changes would wait for a detach that fails.
resource "openstack_compute_instance_v2" "host" {
  name        = "host"
  image_name  = "tiny"
  flavor_name = "small"
  network { uuid = openstack_networking_subnet_v2.plain.network_id }
}

resource "openstack_compute_interface_attach_v2" "detached" {
  count       = var.changed ? 0 : 1
  instance_id = openstack_compute_instance_v2.host.id
  network_id  = openstack_networking_subnet_v2.plain.network_id
}

resource "openstack_compute_interface_attach_v2" "attached" {
  count       = var.changed ? 1 : 0
  instance_id = openstack_compute_instance_v2.host.id
  network_id  = openstack_networking_subnet_v2.plain.network_id
}

resource "openstack_compute_volume_attach_v2" "attached" {
  count       = var.changed ? 1 : 0
  instance_id = openstack_compute_instance_v2.host.id
  volume_id   = "11111111-1111-4111-8111-111111111111"
}

resource "openstack_networking_floatingip_v2" "plain" { pool = "public" }

resource "openstack_compute_floatingip_associate_v2" "associated" {
  count       = var.changed ? 1 : 0
  floating_ip = openstack_networking_floatingip_v2.plain.address
  instance_id = openstack_compute_instance_v2.host.id
}
