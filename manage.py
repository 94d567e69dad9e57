#!/usr/bin/env python
"""Django's usual entry point: the same as `auslese manage`, so the services start as needed."""

import sys

from ops.cli import main

if __name__ == "__main__":
    sys.exit(main(["manage", *sys.argv[1:]]))
