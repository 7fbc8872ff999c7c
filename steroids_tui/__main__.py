import sys

from steroids_tui.cli.main import main

sys.exit(main())
