"""The commands. Each imports what is heavy inside itself, so that the others start quickly."""
