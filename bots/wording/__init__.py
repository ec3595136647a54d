"""Every built-in line and prompt. `wording` in the settings overrides any of them."""
