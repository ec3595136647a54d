"""What `walkon doctor` tries."""
