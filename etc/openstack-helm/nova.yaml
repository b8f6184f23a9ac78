---
# Values for the nova chart. The image is the chart's own, with the package installed.
images:
  tags:
    nova_api: &image registry.example.org/port-lock/nova:2026.1-1
    nova_conductor: *image
    nova_compute: *image
    nova_compute_ironic: *image
    # They read the same nova.conf.
    nova_scheduler: *image
    nova_novncproxy: *image
conf:
  nova:
    oslo_messaging_notifications:
      # A plain list would be joined with commas, and load neither. The first is the chart's default.
      driver:
        type: multistring
        values:
          - messagingv2
          - port_lock
