"""Failures that reach the user as one message. A wrong proof is not one of them: that is a verdict."""


class ErdosError(Exception):
    """A failure with a message for the user and an exit status."""

    exit_status = 3


class BadInput(ErdosError):
    """The user's files, names or options are at fault."""

    exit_status = 2


class SetupFault(ErdosError):
    """The machine or the installation is at fault."""


class DiskFull(SetupFault):
    """There is no room to go on safely."""
