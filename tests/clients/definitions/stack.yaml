heat_template_version: wallaby

parameters:
  floating_ip: {type: boolean}

resources:
  network:
    type: OS::Neutron::Net
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: network}, cidr: 192.0.2.0/24}
  router:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: public}}
  interface:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  group:
    type: OS::Neutron::SecurityGroup
  ssh:
    type: OS::Neutron::SecurityGroupRule
    properties:
      security_group: {get_resource: group}
      protocol: tcp
      port_range_min: 22
      port_range_max: 22
  port:
    type: OS::Neutron::Port
    properties:
      network: {get_resource: network}
      fixed_ips: [{subnet: {get_resource: subnet}}]
      security_groups: [{get_resource: group}]
  server:
    type: OS::Nova::Server
    properties:
      name: payroll
      image: tiny
      flavor: small
      # The default format needs the CloudFormation API too.
      user_data_format: RAW
      networks: [{port: {get_resource: port}}]
  address:
    type: OS::Neutron::FloatingIP
    condition: {get_param: floating_ip}
    depends_on: interface
    properties: {floating_network: public, port_id: {get_resource: port}}
