"""The probes, judges and small models that the checks of several lessons use."""
