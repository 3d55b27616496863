"""Every back end. Each is imported only when a study uses it."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name

from selfother_stats.data_collection.backends.backend import Backend
from selfother_stats.study.schema import Study


@dataclass(frozen=True)
class Listing:
    where: str
    """Its module in this package, and its class."""
    extra: str
    """The extra that installs what it imports."""
    applies: Callable[[Study], bool]

    def load(self) -> type[Backend]:
        backend: type[Backend] = resolve_name(f"{__package__}.{self.where}")
        return backend


BACKENDS = [
    Listing("served.served_model:ServedModel", "served", lambda study: study.served.kind is not None),
    Listing("local.local_model:LocalModel", "collect", lambda study: True),
]


def backend_for(study: Study) -> Listing:
    """The first that applies."""
    return next(each for each in BACKENDS if each.applies(study))
