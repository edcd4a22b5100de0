import sys

from crossbf.cli import main

sys.exit(main())
