"""A turn, stage by stage. run.py lists the stages."""
