import sys

from sdlrepro.cli import main

sys.exit(main())
