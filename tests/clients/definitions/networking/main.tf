# Every type of Neutron's that the check maps. Step 0 builds, and steps 1 and 2 change.
# No two resources edit the same list, so what each sends doesn't depend on their order.

variable "step" { type = number }

locals {
  first  = var.step == 1
  later  = var.step > 0
  count  = var.step > 0 ? 1 : 0
  subnet = openstack_networking_subnet_v2.plain
  port   = openstack_networking_port_v2.plain
  group  = openstack_networking_secgroup_v2.plain
  public = data.openstack_networking_network_v2.public.id
}

data "openstack_networking_network_v2" "public" { name = "public" }

resource "openstack_networking_network_v2" "plain" {}

resource "openstack_networking_subnet_v2" "plain" {
  count      = 3
  network_id = openstack_networking_network_v2.plain.id
  cidr       = "10.9.${count.index}.0/24"
  lifecycle { ignore_changes = [host_routes] }
}

resource "openstack_networking_secgroup_v2" "plain" {
  count = 3
  name  = "group-${count.index}-${var.step}"
}

resource "openstack_networking_port_v2" "plain" {
  count      = 9
  network_id = openstack_networking_network_v2.plain.id
  fixed_ip { subnet_id = local.subnet[count.index == 8 ? 1 : 0].id }
}

resource "openstack_networking_qos_policy_v2" "plain" { name = "plain" }

# Updates

resource "openstack_networking_network_v2" "changed" {
  name                  = "network-${var.step}"
  description           = local.first ? "first" : null
  admin_state_up        = !local.first
  shared                = local.first
  port_security_enabled = !local.first
  mtu                   = 1400 - var.step
  dns_domain            = "step${var.step}.test."
  qos_policy_id         = local.later ? openstack_networking_qos_policy_v2.plain.id : null
  tags                  = ["step-${var.step}"]
}

resource "openstack_networking_subnet_v2" "changed" {
  network_id      = openstack_networking_network_v2.changed.id
  cidr            = "10.8.0.0/24"
  name            = "subnet-${var.step}"
  enable_dhcp     = !local.first
  dns_nameservers = local.first ? ["192.0.2.1", "192.0.2.2"] : null
  gateway_ip      = var.step == 2 ? null : "10.8.0.${var.step + 1}"
  no_gateway      = var.step == 2 ? true : null
  allocation_pool {
    start = "10.8.0.10"
    end   = "10.8.0.10${var.step}"
  }
  dynamic "host_routes" {
    for_each = local.first ? [1] : []
    content {
      destination_cidr = "198.51.100.0/24"
      next_hop         = "10.8.0.9"
    }
  }
}

# Its id is known only after the apply.
resource "openstack_networking_secgroup_v2" "new" {
  count = local.count
  name  = "new"
}

resource "openstack_networking_port_v2" "changed" {
  network_id         = openstack_networking_network_v2.plain.id
  name               = "port-${var.step}"
  admin_state_up     = !local.first
  dns_name           = "step${var.step}"
  qos_policy_id      = local.later ? openstack_networking_qos_policy_v2.plain.id : null
  security_group_ids = var.step == 2 ? null : concat([local.group[0].id], openstack_networking_secgroup_v2.new[*].id)
  no_security_groups = var.step == 2
  fixed_ip {
    subnet_id  = local.subnet[2].id
    ip_address = "10.9.2.10${var.step}"
  }
  binding {
    vnic_type = local.first ? "direct" : "normal"
    profile   = local.first ? jsonencode({ step = 1 }) : null
  }
  dynamic "allowed_address_pairs" {
    for_each = local.first ? [1] : []
    content { ip_address = "10.9.2.200" }
  }
  dynamic "extra_dhcp_option" {
    for_each = [{ mtu = "1400", tftp-server = "a" }, { mtu = "1300" }, {}][var.step]
    content {
      name  = extra_dhcp_option.key
      value = extra_dhcp_option.value
    }
  }
}

resource "openstack_networking_port_v2" "replaced" {
  network_id   = openstack_networking_network_v2.plain.id
  device_id    = "appliance-${var.step}"
  device_owner = "appliance"
  fixed_ip { subnet_id = local.subnet[0].id }
}

resource "openstack_networking_router_v2" "changed" {
  name                = "router-${var.step}"
  admin_state_up      = !local.first
  external_network_id = local.later ? local.public : null
  enable_snat         = local.later ? local.first : null
}

resource "openstack_networking_network_v2" "outside" { external = true }

resource "openstack_networking_subnet_v2" "outside" {
  network_id  = openstack_networking_network_v2.outside.id
  cidr        = "198.18.0.0/24"
  enable_dhcp = false
}

resource "openstack_networking_router_v2" "readdressed" {
  external_network_id = openstack_networking_subnet_v2.outside.network_id
  external_fixed_ip {
    subnet_id  = openstack_networking_subnet_v2.outside.id
    ip_address = "198.18.0.1${var.step}"
  }
}

resource "openstack_networking_qos_bandwidth_limit_rule_v2" "changed" {
  qos_policy_id  = openstack_networking_qos_policy_v2.spare.id
  max_kbps       = 5000 + var.step
  max_burst_kbps = local.first ? 100 : null
  direction      = local.first ? "ingress" : "egress"
}

resource "openstack_networking_qos_policy_v2" "spare" { name = "spare" }

resource "openstack_networking_qos_dscp_marking_rule_v2" "changed" {
  qos_policy_id = openstack_networking_qos_policy_v2.spare.id
  dscp_mark     = 8 + 2 * var.step
}

resource "openstack_networking_qos_minimum_bandwidth_rule_v2" "changed" {
  qos_policy_id = openstack_networking_qos_policy_v2.spare.id
  min_kbps      = 100 + var.step
}

resource "openstack_networking_secgroup_rule_v2" "replaced" {
  security_group_id = local.group[0].id
  direction         = "ingress"
  ethertype         = "IPv4"
  remote_ip_prefix  = "192.0.2.${var.step}/32"
}

# Changes by resources of their own

resource "openstack_networking_router_v2" "edge" { external_network_id = local.public }

resource "openstack_networking_router_interface_v2" "by_subnet" {
  router_id = openstack_networking_router_v2.edge.id
  subnet_id = local.subnet[0].id
}

resource "openstack_networking_router_interface_v2" "by_port" {
  count     = local.first ? 1 : 0
  router_id = openstack_networking_router_v2.edge.id
  port_id   = local.port[8].id
}

resource "openstack_networking_router_route_v2" "edge" {
  count            = local.count
  router_id        = openstack_networking_router_interface_v2.by_subnet.router_id
  destination_cidr = "198.51.100.0/24"
  next_hop         = "10.9.0.250"
}

resource "openstack_networking_subnet_route_v2" "plain" {
  count            = local.count
  subnet_id        = local.subnet[1].id
  destination_cidr = "198.51.100.0/24"
  next_hop         = "10.9.1.250"
}

resource "openstack_networking_port_secgroup_associate_v2" "groups" {
  count              = 2 * local.count
  port_id            = local.port[count.index].id
  enforce            = count.index == 0
  security_group_ids = [local.group[var.step].id]
}

resource "openstack_networking_floatingip_v2" "moved" {
  pool        = "public"
  description = "step ${var.step}"
  port_id     = local.port[2 + var.step % 2].id
  depends_on  = [openstack_networking_router_interface_v2.by_subnet]
}

resource "openstack_networking_floatingip_v2" "plain" { pool = "public" }

resource "openstack_networking_floatingip_associate_v2" "moved" {
  count       = local.count
  floating_ip = openstack_networking_floatingip_v2.plain.address
  port_id     = local.port[local.first ? 0 : 1].id
  depends_on  = [openstack_networking_router_interface_v2.by_subnet]
}

resource "openstack_networking_trunk_v2" "changed" {
  count          = local.count
  port_id        = local.port[4].id
  name           = "trunk-${var.step}"
  admin_state_up = true
  dynamic "sub_port" {
    for_each = [5, 5 + var.step]
    content {
      port_id           = local.port[sub_port.value].id
      segmentation_type = "vlan"
      segmentation_id   = sub_port.value
    }
  }
}

# Through Nova

resource "openstack_compute_floatingip_v2" "plain" { pool = "public" }

resource "openstack_compute_secgroup_v2" "changed" {
  name        = "through-nova"
  description = "through Nova"
  dynamic "rule" {
    for_each = [22, 80 + var.step]
    content {
      from_port   = rule.value
      to_port     = rule.value
      ip_protocol = "tcp"
      cidr        = "192.0.2.0/24"
    }
  }
}
