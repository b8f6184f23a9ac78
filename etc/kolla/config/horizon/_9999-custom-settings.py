ADD_INSTALLED_APPS = ["nova_port_lock.dashboard"]
