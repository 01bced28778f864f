"""Where work runs: in this process or on Ray, on a laptop or a cluster."""
