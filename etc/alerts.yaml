# Prometheus alert rules for the file that nova-port-lock-sync --metrics-file writes.
groups:
  - name: nova-port-lock
    rules:
      # For a daily cron job. With --watch, 1800 seconds is plenty.
      - alert: PortLockSyncOverdue
        expr: >-
          time() - max(nova_port_lock_last_complete_pass_timestamp_seconds) > 2 * 86400
          or absent(nova_port_lock_last_complete_pass_timestamp_seconds)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No complete pass of nova-port-lock-sync, so drift is not being healed
      - alert: PortLockSyncFailing
        expr: nova_port_lock_errors > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: nova-port-lock-sync can't reach a cell or Neutron; its log says which
      - alert: PortLocksUnverified
        expr: nova_port_lock_unverified_locks > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Locks are kept without proof; nova-port-lock-sync --dry-run says why
      - alert: PortsOfLockedServersUnheld
        expr: nova_port_lock_unheld_ports > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A locked server's port is in another project; nova-port-lock-sync names it
