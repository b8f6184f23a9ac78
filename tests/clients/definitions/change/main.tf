# A server's network, and with `changed` five changes to it that its lock would refuse.

variable "changed" { type = bool }

data "openstack_networking_network_v2" "public" { name = "public" }

resource "openstack_networking_network_v2" "backoffice" { name = "backoffice" }

resource "openstack_networking_subnet_v2" "ledger" {
  network_id      = openstack_networking_network_v2.backoffice.id
  cidr            = "192.0.2.0/24"
  dns_nameservers = [var.changed ? "198.51.100.53" : "198.51.100.1"]
}

resource "openstack_networking_router_v2" "edge" {
  external_network_id = data.openstack_networking_network_v2.public.id
}

resource "openstack_networking_router_interface_v2" "edge" {
  router_id = openstack_networking_router_v2.edge.id
  subnet_id = openstack_networking_subnet_v2.ledger.id
}

resource "openstack_networking_router_route_v2" "office" {
  count            = var.changed ? 1 : 0
  router_id        = openstack_networking_router_interface_v2.edge.router_id
  destination_cidr = "10.20.0.0/16"
  next_hop         = "192.0.2.250"
}

resource "openstack_networking_secgroup_v2" "ssh" { name = "ssh" }

resource "openstack_networking_secgroup_rule_v2" "ssh" {
  security_group_id = openstack_networking_secgroup_v2.ssh.id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = var.changed ? 2222 : 22
  port_range_max    = var.changed ? 2222 : 22
}

# Its id is known only after the apply.
resource "openstack_networking_secgroup_v2" "web" {
  count = var.changed ? 1 : 0
  name  = "web"
}

resource "openstack_networking_port_v2" "payroll" {
  name               = "payroll"
  network_id         = openstack_networking_network_v2.backoffice.id
  security_group_ids = concat([openstack_networking_secgroup_v2.ssh.id], openstack_networking_secgroup_v2.web[*].id)
  fixed_ip { subnet_id = openstack_networking_subnet_v2.ledger.id }
}

resource "openstack_networking_port_v2" "standby" {
  name       = "standby"
  network_id = openstack_networking_network_v2.backoffice.id
  fixed_ip { subnet_id = openstack_networking_subnet_v2.ledger.id }
}

resource "openstack_compute_instance_v2" "payroll" {
  name        = "payroll"
  image_name  = "tiny"
  flavor_name = "small"
  network { port = openstack_networking_port_v2.payroll.id }
}

resource "openstack_networking_floatingip_v2" "payroll" { pool = "public" }

resource "openstack_networking_floatingip_associate_v2" "payroll" {
  floating_ip = openstack_networking_floatingip_v2.payroll.address
  port_id     = var.changed ? openstack_networking_port_v2.standby.id : openstack_networking_port_v2.payroll.id
  depends_on  = [openstack_networking_router_interface_v2.edge]
}
