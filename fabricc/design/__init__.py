"""The tree to a typed Design: params, quantities, selectors, templates and hardware."""
