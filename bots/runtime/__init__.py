"""What turns and commands run on: the core, a snapshot of the folder, workspaces and spend."""
