"""`python -m judou_stream` is the `judou` command."""

from judou_stream.cli import main

raise SystemExit(main())
