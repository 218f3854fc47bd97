"""fabricc: a compiler for GPU-cluster fabrics."""
