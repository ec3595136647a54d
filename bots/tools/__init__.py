"""What a tool is, and loading the functions of a persona's tools.py."""
