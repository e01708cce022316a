"""The APIs behind which models run. Each provider is one module, and the other modules are what they share."""
