"""Servers' addresses, and the keys that the user has tied to them.

A study file may come from anybody, so it never decides where a key goes. Only the environment does: SELFOTHER_API_KEY
goes to SELFOTHER_API_URL, SELFOTHER_API_KEY_JUDGE to SELFOTHER_API_URL_JUDGE, and so on for any ending.
"""

import os
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from selfother_stats.core.errors import InputError
from selfother_stats.core.progress import log

KEY, URL = "SELFOTHER_API_KEY", "SELFOTHER_API_URL"
PORTS = {"http": 80, "https": 443}
HOW_TO_TIE = f"If you trust this server with a key, put the key in {KEY} and its address in {URL}."


@dataclass(frozen=True)
class Key:
    variable: str
    secret: str = field(repr=False)


def checked_url(url: str | None, setting: str) -> str:
    if not url:
        raise InputError(f"{setting}: a served study needs the server's address. There is no default.")
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in PORTS and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    # Parsers differ on backslashes, spaces and dots in a path, and a key must go where this one thinks it does.
    is_plain = url.isascii() and url.isprintable() and not set(url) & set(" \\#")
    if not is_valid or not is_plain or ".." in unquote(parts.path).split("/"):
        raise InputError(f"{setting}: expected an address such as http://127.0.0.1:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise InputError(f"{setting}: leave out any login or query. A key belongs in {KEY}.")
    return url.rstrip("/")


def _place(url: str) -> tuple[object, ...]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or PORTS[parts.scheme], *filter(None, parts.path.split("/"))


def _key_variables() -> list[str]:
    return sorted(name for name, value in os.environ.items() if name.startswith(KEY) and value.strip())


def _tied_to(variable: str) -> str | None:
    setting = URL + variable.removeprefix(KEY)
    address = os.environ.get(setting, "").strip()
    return checked_url(address, setting) if address else None


def key_for(url: str) -> Key | None:
    """The key that is tied to this address, or to a beginning of its path."""
    asked, variables = _place(url), []
    for variable in _key_variables():
        address = _tied_to(variable)
        if address and asked[: len(_place(address))] == _place(address):
            variables.append(variable)
    if not variables:
        return None
    if len(variables) > 1:
        raise InputError(f"{' and '.join(variables)} are both tied to {url}. Unset one.")
    secret = os.environ[variables[0]].strip()
    if not (secret.isascii() and secret.isprintable()):
        raise InputError(f"{variables[0]} holds characters that no key has. Set it again.")
    return Key(variables[0], secret)


def announce(url: str | None, whose: str, setting: str) -> None:
    """Before any request, and even under --quiet."""
    address = checked_url(url, setting)
    key = key_for(address)
    said = f"Requests for {whose} go to {address}, with {f'the key in {key.variable}' if key else 'no key'}."
    for variable in () if key else _key_variables():
        if not _tied_to(variable):
            said += f" {variable} is sent nowhere until {URL + variable.removeprefix(KEY)} names its address."
    log.warning(said)
