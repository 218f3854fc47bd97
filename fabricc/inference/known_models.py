"""Finds the catalogue's model for what a table or a capture calls a device."""

import re
from functools import cached_property, lru_cache

from fabricc.design.catalog import Catalog
from fabricc.design.hardware import Model

UNKNOWN = "unknown"
MANAGEMENT_PORT = re.compile(r"mgmt|mgt|management|(?:eth0|ma1|me0|em0|fxp0)$", re.IGNORECASE)


class KnownModels:
    """The catalogue's models, by their names and by what InfiniBand tools call them."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @cached_property
    def _by_name(self) -> dict[str, Model]:
        models = list(self._catalog.every(Model, "switch", "server", "pdu", "panel"))
        aliases = {_key(model.topo_type): model for model in models[::-1] if model.kind == "switch" and model.topo_type}
        return aliases | {_key(model.name): model for model in models}

    def find(self, name: str) -> Model | None:
        return self._by_name.get(_key(name)) if name and name != UNKNOWN else None

    def kind_of(self, name: str) -> str:
        model = self.find(name)
        return model.kind.replace("server", "node") if model else ""


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    return re.sub(r"[\s_-]+", "", text).casefold()
