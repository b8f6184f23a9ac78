# Four rules of a held group, before the definitions in `tidy` reorganise them.

variable "group" { type = string }

resource "openstack_networking_secgroup_rule_v2" "flat" {
  for_each          = { moved = 1, replaced = 2, deleted = 3 }
  security_group_id = var.group
  direction         = "ingress"
  ethertype         = "IPv4"
  remote_ip_prefix  = "192.0.2.${each.value}/32"
}

resource "openstack_networking_secgroup_rule_v2" "forgotten" {
  security_group_id = var.group
  direction         = "ingress"
  ethertype         = "IPv4"
  remote_ip_prefix  = "192.0.2.4/32"
}
