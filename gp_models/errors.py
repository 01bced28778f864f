"""The one error that means "fix your input" rather than "report a bug"."""


class InputError(ValueError):
    """A user's mistake. The message names the cause and the fix.

    It writes an option as a Python keyword in backticks, such as `weights=`, which the command line shows as a flag.
    """
