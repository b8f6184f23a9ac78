---
# The --registry, --namespace and --tag that you gave kolla-build.
port_lock_images: registry.example.org/port-lock
port_lock_tag: 2025.1-1

# The other containers keep their stock images.
neutron_server_image_full: "{{ port_lock_images }}/neutron-server:{{ port_lock_tag }}"
neutron_rpc_server_image_full: "{{ neutron_server_image_full }}"
neutron_periodic_worker_image_full: "{{ neutron_server_image_full }}"
neutron_ovn_maintenance_worker_image_full: "{{ neutron_server_image_full }}"
nova_api_image_full: "{{ port_lock_images }}/nova-api:{{ port_lock_tag }}"
nova_conductor_image_full: "{{ port_lock_images }}/nova-conductor:{{ port_lock_tag }}"
nova_super_conductor_image_full: "{{ nova_conductor_image_full }}"
nova_compute_image_full: "{{ port_lock_images }}/nova-compute:{{ port_lock_tag }}"
nova_compute_ironic_image_full: "{{ port_lock_images }}/nova-compute-ironic:{{ port_lock_tag }}"
horizon_image_full: "{{ port_lock_images }}/horizon:{{ port_lock_tag }}"

# Those that get the plugin. The agents' config stays as it is, so they don't restart.
port_lock_neutron_services:
  - neutron-server
  - neutron-rpc-server
  - neutron-periodic-worker
  - neutron-ovn-maintenance-worker

# Those that get the hooks, by config/nova.conf.
port_lock_nova_services:
  - nova-api
  - nova-conductor
  - nova-super-conductor
  - nova-compute
  - nova-compute-ironic

# Kolla's own lists, and ours after them. It migrates only the subprojects that it is told of.
neutron_service_plugins: >-
  {{ service_plugins | selectattr('enabled') | list
     + ([{'name': 'port_lock'}] if service_name | default('') in port_lock_neutron_services else []) }}
neutron_bootstrap_services: "{{ neutron_subprojects | selectattr('enabled') | map(attribute='name') | list + ['nova-port-lock'] }}"
neutron_rolling_upgrade_services: "{{ neutron_bootstrap_services }}"

# The sync writes its metrics to the log volume, which the exporter has too.
prometheus_node_exporter_cmdline_extras: --collector.textfile.directory=/var/log/kolla/nova
