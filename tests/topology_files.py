"""Small designs for the tests of topology files, and a way to build them."""

from pathlib import Path

from helpers import run

HARDWARE = """
switch Sw8 { ports data[8]: QSFP56 { speed 200G; os_name "swp{cage}" } }
switch Sw16 { ports data[16]: QSFP56 { speed 200G; os_name "swp{cage}" } }
server Box { gpus 2; ports nic[2]: QSFP56 { speed 200G; os_name "net{port}"; rdma_name "mlx5_3", "mlx5_10" } }
server Manager { ports ib[1]: QSFP56 { speed 200G; os_name "ib0"; rdma_name "mlx5_0" } }
"""


def build(design, folder, formats, **params):
    """Runs `fabricc build` on a design's text or path, into `folder / "out"`."""
    if not isinstance(design, Path):
        folder.mkdir(parents=True, exist_ok=True)
        text, design = design, folder / "design.fab"
        design.write_text(text, "utf-8")
    defines = (word for name, value in params.items() for word in ("-D", f"{name}={value}"))
    return run("build", design, "-o", folder / "out", "--emit", formats, *defines)


def written(design, folder, formats, **params):
    done = build(design, folder, formats, **params)
    assert done.status == 0, done.err
    return folder / "out"
