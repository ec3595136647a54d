"""What passes between the core and an adapter."""
