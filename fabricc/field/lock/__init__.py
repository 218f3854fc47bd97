"""`fabricc lock`: records what a design issues, or what a site already has."""
