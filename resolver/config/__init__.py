"""The config files: their layers and schema, and reading and editing their YAML."""
