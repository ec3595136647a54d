"""Commands, buttons and forms, defined once for every platform."""
