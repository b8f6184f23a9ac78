- hosts: localhost
  gather_facts: false
  tasks:
    - openstack.cloud.network: {name: backoffice}
    - openstack.cloud.subnet: {name: ledger, network: backoffice, cidr: 192.0.2.0/24}
    - openstack.cloud.router: {name: edge, network: public, interfaces: [ledger]}
    - openstack.cloud.security_group: {name: ssh}
    - openstack.cloud.security_group_rule:
        {security_group: ssh, protocol: tcp, port_range_min: 22, port_range_max: 22}
    - openstack.cloud.port: {name: payroll-eth0, network: backoffice, security_groups: [ssh]}
      register: eth0
    - openstack.cloud.server:
        name: payroll
        image: tiny
        flavor: small
        nics: [{port-name: payroll-eth0}]
        security_groups: [ssh]
        auto_ip: false
    - openstack.cloud.networks_info: {name: public}
      register: public
      when: floating_ip
    # The floating_ip module asks Nova, which sees no floating IPs with only the service role.
    - openstack.cloud.resource:
        service: network
        type: ip
        attributes:
          description: payroll
          floating_network_id: "{{ public.networks[0].id }}"
          port_id: "{{ eth0.port.id }}"
      when: floating_ip
