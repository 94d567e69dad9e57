"""The Universal Agent: the tool loop over the tools that a profile has switched on."""
