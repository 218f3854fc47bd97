"""Imports a design into a real, throw-away NetBox, and checks that it traces every link.

    python tests/formats/netbox/prove.py --python VENV/bin/python --state DIR [DESIGN.fab ...]

VENV holds NetBox. PostgreSQL and Redis must be installed; private copies run on loopback until the end.
The first run migrates the database in DIR, which takes ten minutes or so. Each import is rolled back.
"""

import argparse
import csv
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def serve(stack, command, ready, **options):
    process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    stack.callback(process.wait)
    stack.callback(process.terminate)
    while subprocess.run([*map(str, ready)], capture_output=True).returncode:
        if process.poll() is not None:
            sys.exit(f"{command[0]} did not start")
        time.sleep(0.2)


def start_services(stack, state):
    """Returns NetBox's settings for them."""
    found = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    programs, data, database, cache = Path(found).parent, state / "pg", free_port(), free_port()
    owner = {"cwd": "/", "user": "postgres"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
    if not data.exists():
        data.mkdir(mode=0o700)
        if owner:
            shutil.chown(data, "postgres")
        subprocess.run([found, "-D", data, "-U", "netbox", "-A", "trust", "-E", "UTF8"], check=True, **owner)
    settings = ["-h", "127.0.0.1", "-p", database]
    serve(
        stack,
        [programs / "postgres", "-D", data, *settings, "-k", "", "-F"],
        [programs / "pg_isready", *settings],
        **owner,
    )
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", cache, "--save", "", "--dir", state]
    serve(stack, redis, ["redis-cli", "-h", "127.0.0.1", "-p", cache, "ping"])
    return {
        "DATABASES": {"default": {"NAME": "postgres", "USER": "netbox", "HOST": "127.0.0.1", "PORT": database}},
        "REDIS": {
            use: {"HOST": "127.0.0.1", "PORT": cache, "DATABASE": n} for n, use in enumerate(["tasks", "caching"])
        },
    }


def configure(state, services):
    settings = services | {
        "ALLOWED_HOSTS": ["testserver"],
        "SECRET_KEY": secrets.token_hex(32),
        "API_TOKEN_PEPPERS": {1: secrets.token_hex(32)},
        "ISOLATED_DEPLOYMENT": True,
        "CENSUS_REPORTING_ENABLED": False,
    }
    (state / "conf").mkdir(exist_ok=True)
    (state / "conf/configuration.py").write_text("".join(f"{key} = {value!r}\n" for key, value in settings.items()))
    return os.environ | {"NETBOX_ROOT": str(state), "DJANGO_SETTINGS_MODULE": "netbox.settings"}


def traces_every_link(design, python, environment):
    with tempfile.TemporaryDirectory() as scratch:
        out, traced = Path(scratch, "out"), Path(scratch, "traced.json")
        build = [sys.executable, "-m", "fabricc", "build", design, "-o", out, "--emit", "netbox,links"]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        if subprocess.run([python, HERE / "load.py", out / "netbox", traced], env=environment).returncode:
            return False
        with (out / "links.csv").open(encoding="utf-8", newline="") as file:
            links = [(row["a_device"], row["a_port"], row["b_device"], row["b_port"]) for row in csv.DictReader(file)]
        wanted, found = (
            {*links, *(link[2:] + link[:2] for link in links)},
            set(map(tuple, json.loads(traced.read_text()))),
        )
    print(f"{design}: {len(found & wanted)} of {len(wanted)} link ends trace; {len(found - wanted)} trace wrongly")
    return found == wanted


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", type=Path, required=True)
    parser.add_argument("--state", type=Path, required=True)
    parser.add_argument("designs", type=Path, nargs="*", default=sorted(HERE.glob("*.fab")))
    args = parser.parse_args()
    state = args.state.resolve()
    state.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        environment = configure(state, start_services(stack, state))
        if not (state / "migrated").exists():
            subprocess.run([args.python.with_name("netbox"), "migrate", "--no-input"], check=True, env=environment)
            (state / "migrated").touch()
        verdicts = [traces_every_link(design, args.python, environment) for design in args.designs]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
