"""The error that judou raises for a cause that its user can mend."""


class JudouError(ValueError):
    """Bad input, a bad setting or a missing part. The message names the cause."""
