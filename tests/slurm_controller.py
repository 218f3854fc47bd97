"""A private slurmctld on loopback, with its own munged and no compute daemons."""

import getpass
import os
import re
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ib_simulator import PATIENCE, stop, tool, wait_until

# A first start has no saved state, and Debian builds MPI plugins whose libraries need not be installed.
_HARMLESS = re.compile(r"state file|/state/|may be lost|mpi|pmix", re.IGNORECASE)


class Controller:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "slurmctld.log"
        self.environment = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}

    def run(self, name, *arguments):
        command = [tool(name, "slurm-client"), *map(str, arguments)]
        options = {"env": self.environment, "cwd": self.folder, "timeout": PATIENCE}
        return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout

    def expand(self, hostlist):
        return self.run("scontrol", "show", "hostnames", hostlist).split()

    def complaints(self):
        lines = self.log.read_text().splitlines()
        return [line for line in lines if re.search("error|fatal|warning", line, re.I) and not _HARMLESS.search(line)]


@contextmanager
def slurm_controller(topology, nodes):
    slurmctld, munged = tool("slurmctld", "slurmctld"), tool("munged", "munge")
    with ExitStack() as stack:
        # munged wants a socket that all can reach, which pytest's own folders forbid.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        folder.chmod(0o755)
        (folder / "state").mkdir()
        (folder / "topology.conf").write_text(topology)
        # The nodes' port is held and never listened on, so what the controller sends them reaches nobody.
        nowhere = stack.enter_context(socket.socket())
        nowhere.bind(("127.0.0.1", 0))
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        (folder / "slurm.conf").write_text(_configuration(folder, nodes, port, nowhere.getsockname()[1]))
        (key := folder / "key").touch(0o600)
        key.write_bytes(os.urandom(64))
        controller = Controller(folder)

        def start(command, log, ready):
            with log.open("w") as file:
                process = subprocess.Popen(command, stdout=file, stderr=file, cwd=folder, env=controller.environment)
            stack.callback(stop, process)
            wait_until(ready, process, log)

        files = [f"--{name}={folder / name}" for name in ("socket", "pid-file", "seed-file")]
        start([munged, "--foreground", f"--key-file={key}", *files], folder / "munged.log", (folder / "socket").exists)
        start([slurmctld, "-D", "-c"], controller.log, lambda: "Running as primary" in controller.log.read_text())
        yield controller


def _configuration(folder, nodes, port, node_port):
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": "localhost(127.0.0.1)",
        "SlurmctldPort": port,
        "SlurmdPort": node_port,
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "SlurmUser": getpass.getuser(),
        "AuthInfo": f"socket={folder}/socket",
        "StateSaveLocation": folder / "state",
        "SlurmctldPidFile": folder / "slurmctld.pid",
        "MailProg": "/bin/true",
        "SlurmdTimeout": 0,
        "SelectType": "select/cons_tres",
        "TopologyPlugin": "topology/tree",
        "PartitionName": "all Nodes=ALL Default=YES",
    }
    lines = [f"NodeName={node} NodeAddr=127.0.0.1 CPUs=1 State=IDLE" for node in nodes]
    return "\n".join([*(f"{name}={value}" for name, value in settings.items()), *lines, ""])
