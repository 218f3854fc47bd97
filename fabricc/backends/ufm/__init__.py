"""ufm/: for each InfiniBand subnet, the files that UFM compares a fabric with."""

from collections.abc import Iterator

from fabricc.backends.infiniband import infiniband_ends
from fabricc.backends.job import Job, Output
from fabricc.backends.ufm.cvt import cvt_files
from fabricc.backends.ufm.ndt import ndt_files
from fabricc.backends.ufm.topo import topo_files


def emit(job: Job) -> Iterator[Output]:
    ends = infiniband_ends(job)
    yield from topo_files(ends)
    yield from ndt_files(ends, job.notes)
    yield from cvt_files(ends, job)
