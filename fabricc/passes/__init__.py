"""The steps from a Design to a Fabric. Each takes a Fabric and returns a fuller one."""
