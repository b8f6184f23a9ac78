"""The plugin's dialogs, by what each acts on."""
