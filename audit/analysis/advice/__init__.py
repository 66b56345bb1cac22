"""Which policy to set, judging by how each agent really ran."""
