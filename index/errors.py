class UserError(Exception):
    """A mistake that the user can mend. Commands and the admin show its message, never a traceback."""
