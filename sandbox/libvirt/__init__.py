"""Real hypervisors for the libvirt profile: Nova's libvirt driver, and QEMU guests on OVN."""
