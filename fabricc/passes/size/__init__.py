"""Works out how many switches each tier needs, and what each serves. It starts in `network`."""
