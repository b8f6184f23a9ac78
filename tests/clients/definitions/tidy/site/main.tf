variable "group" { type = string }

module "rules" {
  source = "./rules"
  group  = var.group
}
