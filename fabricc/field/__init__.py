"""After the order: verifying, importing, locking and changing what is built."""
