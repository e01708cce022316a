"""The built-in kinds of problem. The rest of the harness finds them through `harness.interfaces.registries`."""
