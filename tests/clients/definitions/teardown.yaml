- hosts: localhost
  gather_facts: false
  # The worst case. Without this, the play ends at its first refusal.
  ignore_errors: true
  tasks:
    - openstack.cloud.resource:
        {service: network, type: ip, attributes: {description: payroll}, state: absent}
      when: floating_ip
    - openstack.cloud.server: {name: payroll, state: absent}
    - openstack.cloud.port: {name: payroll-eth0, state: absent}
    - openstack.cloud.security_group_rule:
        {security_group: ssh, protocol: tcp, port_range_min: 22, port_range_max: 22, state: absent}
    - openstack.cloud.security_group: {name: ssh, state: absent}
    - openstack.cloud.router: {name: edge, state: absent}
    - openstack.cloud.subnet: {name: ledger, state: absent}
    - openstack.cloud.network: {name: backoffice, state: absent}
