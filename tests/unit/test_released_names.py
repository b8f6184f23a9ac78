from tests.unit import released


def test_every_released_module_function_class_argument_and_entry_point_is_still_there():
    wanted = set(released.LIST.read_text().split())

    assert "nova_port_lock.sdk:PortLock.port_ids(session)" in wanted
    assert sorted(wanted - released.names(imported=True)) == []
