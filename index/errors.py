class UserError(Exception):
    """A mistake that the user can fix. Commands and the admin show its message, never a traceback."""
