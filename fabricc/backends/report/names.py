"""The resolver's patterns and tables, for names.js."""

from fabricc.analysis.port_directories import port_directory
from fabricc.ir.fabric import Fabric
from fabricc.names import devices, ports


def resolver_data(fabric: Fabric) -> dict[str, object]:
    directories = [port_directory(fabric, model) for model in range(len(fabric.models))]
    return {
        "nameRules": {
            "cutMark": devices.CUT_MARK,
            "trailer": devices.TRAILER,
            "domain": devices.DOMAIN,
            "prefixed": ports.PREFIXED,
            "kindOfPrefix": ports.KIND_OF_PREFIX,
            "junos": ports.JUNOS,
            "padding": ports.PADDING,
            "subinterface": ports.SUBINTERFACE,
        },
        "portDirectories": [{"asWritten": each.as_written, "byKey": each.by_key} for each in directories],
    }
