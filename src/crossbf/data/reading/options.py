"""How messages name an option, which is a config key and a command-line flag at once."""


def option(key: str, value: object) -> str:
    return f"--{key.replace('_', '-')} {value} (in a config, {key}: {value})"
