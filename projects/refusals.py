"""The error that services raise at input they will not take."""


class Refused(Exception):
    """Nothing was stored. The message is for the user: what is wrong, and what to do."""
