variable "group" { type = string }

resource "openstack_networking_secgroup_rule_v2" "nested" {
  count             = 2
  security_group_id = var.group
  direction         = "ingress"
  ethertype         = "IPv4"
  remote_ip_prefix  = ["192.0.2.1/32", "192.0.2.20/32"][count.index]
}
