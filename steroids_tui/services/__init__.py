"""One module to a use case. Each owns its guards, defaults, preview and result."""
