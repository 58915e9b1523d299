"""`doctor --live`: a few real calls and store checks, which show whether a first scan would work."""
