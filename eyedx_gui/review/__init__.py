"""The review workstation: the worklist, the viewer, and the decision."""
