"""The one error that means "fix your input" rather than "report a bug"."""


class InputError(ValueError):
    """A user's mistake. The message names the cause and the fix."""
