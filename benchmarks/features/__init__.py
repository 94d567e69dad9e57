"""Times what users do, through each interface that offers it."""
