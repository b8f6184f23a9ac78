"""All that wraps or extends Horizon's own code. The rest of the plugin never imports it."""
