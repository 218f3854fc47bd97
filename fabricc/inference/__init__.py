"""The front end for an existing fabric: works out what its tables and captures leave unsaid. Start at `infer`."""
