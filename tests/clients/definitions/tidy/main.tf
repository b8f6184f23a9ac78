# Follows `untidy`: it moves, forgets and imports, and has secrets and another provider.

variable "group" { type = string }
variable "subnet" { type = map(string) }

variable "name_server" {
  type      = string
  sensitive = true
}

variable "customer" {
  type      = string
  sensitive = true
}

module "site" {
  source   = "./site"
  for_each = toset(["berlin"])
  group    = var.group
}

moved {
  from = openstack_networking_secgroup_rule_v2.flat["moved"]
  to   = module.site["berlin"].module.rules.openstack_networking_secgroup_rule_v2.nested[0]
}

moved {
  from = openstack_networking_secgroup_rule_v2.flat["replaced"]
  to   = module.site["berlin"].module.rules.openstack_networking_secgroup_rule_v2.nested[1]
}

removed {
  from = openstack_networking_secgroup_rule_v2.forgotten
  lifecycle { destroy = false }
}

import {
  for_each = toset([nonsensitive(var.customer)])
  to       = openstack_networking_subnet_v2.imported[each.key]
  id       = var.subnet.id
}

resource "openstack_networking_subnet_v2" "imported" {
  for_each        = toset([nonsensitive(var.customer)])
  network_id      = var.subnet.network_id
  cidr            = var.subnet.cidr
  dns_nameservers = [var.name_server]
}

resource "terraform_data" "other" { input = var.customer }
