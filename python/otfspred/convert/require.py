"""The check of a converter's arguments."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)
