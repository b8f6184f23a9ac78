variable "floating_ip" { type = bool }

data "openstack_networking_network_v2" "public" { name = "public" }

resource "openstack_networking_network_v2" "backoffice" { name = "backoffice" }

resource "openstack_networking_subnet_v2" "ledger" {
  network_id = openstack_networking_network_v2.backoffice.id
  cidr       = "192.0.2.0/24"
}

resource "openstack_networking_router_v2" "edge" {
  name                = "edge"
  external_network_id = data.openstack_networking_network_v2.public.id
}

resource "openstack_networking_router_interface_v2" "edge" {
  router_id = openstack_networking_router_v2.edge.id
  subnet_id = openstack_networking_subnet_v2.ledger.id
  # The provider retries a 409 until this runs out, by default for ten minutes.
  timeouts { delete = "30s" }
}

resource "openstack_networking_secgroup_v2" "ssh" { name = "ssh" }

resource "openstack_networking_secgroup_rule_v2" "ssh" {
  security_group_id = openstack_networking_secgroup_v2.ssh.id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = 22
  port_range_max    = 22
}

resource "openstack_networking_port_v2" "payroll" {
  network_id         = openstack_networking_network_v2.backoffice.id
  security_group_ids = [openstack_networking_secgroup_v2.ssh.id]
  fixed_ip { subnet_id = openstack_networking_subnet_v2.ledger.id }
}

resource "openstack_compute_instance_v2" "payroll" {
  name        = "payroll"
  image_name  = "tiny"
  flavor_name = "small"
  network { port = openstack_networking_port_v2.payroll.id }
}

resource "openstack_networking_floatingip_v2" "payroll" {
  count = var.floating_ip ? 1 : 0
  pool  = "public"
  timeouts { delete = "30s" }
}

# Apart from the address, which then depends on nothing else of the stack.
resource "openstack_networking_floatingip_associate_v2" "payroll" {
  count       = var.floating_ip ? 1 : 0
  floating_ip = openstack_networking_floatingip_v2.payroll[0].address
  port_id     = openstack_networking_port_v2.payroll.id
  depends_on  = [openstack_networking_router_interface_v2.edge]
}
