"""`python -m crowd_nodes.cli` is `crowd-nodes`."""

import sys

from crowd_nodes.cli.main import main

sys.exit(main())
