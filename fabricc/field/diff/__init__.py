"""`fabricc diff`: the change order that turns one build into another."""
