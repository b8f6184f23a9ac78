"""The guards, one file for each resource. A guard returns a refusal or None; the gate raises."""
