"""`python -m det_pipeline`."""

from det_pipeline.cli.main import main

main()
