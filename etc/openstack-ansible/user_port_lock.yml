---
# For /etc/openstack_deploy. Not group_vars, which can't override these role variables.
# Replace URL and REF, and merge any variable that you set already.
nova_user_pip_packages:
  - "git+URL@REF#egg=nova-port-lock"
neutron_user_pip_packages:
  - "git+URL@REF#egg=nova-port-lock"

# This replaces the default, [ovn-router], so list every plugin that you use.
neutron_plugin_base:
  - ovn-router
  - port_lock

nova_nova_conf_overrides:
  oslo_messaging_notifications:
    # A set gives one line for each driver. A list would be joined with commas, and load neither.
    driver:
      ? port_lock
      # Only if nova.conf has this driver today. Otherwise its queues would grow unread.
      # ? messagingv2
