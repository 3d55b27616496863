"""One file to a format. Each reads a table as text, so that a value means the same whichever format it came in."""
