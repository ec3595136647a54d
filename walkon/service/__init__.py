"""The parts of `walkon run`."""
