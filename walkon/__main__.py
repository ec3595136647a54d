"""`python -m walkon`."""

from walkon.cli.main import main

main(prog_name="walkon")
