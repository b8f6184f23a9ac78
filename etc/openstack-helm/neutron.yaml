---
# Values for the neutron chart. The image is the chart's own, with the package installed.
images:
  tags:
    neutron_db_sync: &image registry.example.org/port-lock/neutron:2026.1-1
    neutron_server: *image
    neutron_rpc_server: *image
conf:
  neutron:
    DEFAULT:
      # List every plugin that you use.
      service_plugins: router,port_lock
