"""Who does the work on a cluster: `tests/cluster/isolated python -m benchmarks.cluster`.

The head, both worker nodes and the S3 server share this machine, so only processor time and memory mean anything.
"""

import contextlib
import re
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil

from benchmarks.common import record
from benchmarks.large_corpus import large_corpus
from tests.cluster import nodes

SIZES = 3000, 30_000
OWNERS = "head", "node_1", "node_2"
# A worker's process is named after its stage.
STAGE = re.compile(r"(Reading|Survey|Features|Terms|RayTrain|Predictions)Worker")


def processes(cluster):
    """Each with its owner, and its processor seconds so far."""
    driver = nodes.job_driver(cluster)
    for owner, node in zip(OWNERS, cluster.list_all_nodes(), strict=True):
        for process in nodes.raylet(node).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                yield process, "driver" if process == driver else owner, sum(process.cpu_times()[:2])


def watched(cluster, *arguments):
    """Processor seconds by stage and owner, from a look twice a second. A stage lasts until the next one starts."""
    earlier = {process: seconds for process, _, seconds in processes(cluster)}
    job, peak, stage = nodes.submit(cluster, "-m", "pipelines", *arguments), 0, "Start"
    sums = defaultdict(lambda: dict.fromkeys(("driver", *OWNERS), 0.0))
    while job.poll() is None:
        for process, owner, seconds in processes(cluster):
            with contextlib.suppress(psutil.Error):
                if (named := STAGE.search(" ".join(process.cmdline()))) and named[1] not in sums:
                    stage = named[1]
                peak = max(peak, process.memory_info().rss if owner == "driver" else 0)
            for name in stage, "All":
                sums[name][owner] += seconds - earlier.get(process, 0)
            earlier[process] = seconds
        time.sleep(0.5)
    assert job.returncode == 0
    sums["All"] = sums.pop("All") | {"driver_gigabytes": peak / 1e9}
    return [{"command": arguments[0], "stage": name, **by_owner} for name, by_owner in sums.items()]


def main():
    rows, corpora = [], {authors: large_corpus(authors) for authors in SIZES}
    with (
        tempfile.TemporaryDirectory() as folder,
        nodes.private_network(Path(folder)),
        nodes.s3_server(Path(folder)) as s3,
        nodes.head_and_two_nodes() as cluster,
    ):
        for authors, corpus in corpora.items():
            posts, run = f"s3://study/{authors}.csv", f"s3://study/run-{authors}"
            s3.put(str(corpus), posts)
            for arguments in ("train", posts, "-o", run), ("predict", run, posts, "-o", f"{run}.csv"):
                rows += [{"authors": authors, **row} for row in watched(cluster, *arguments)]
    record("cluster", rows)


if __name__ == "__main__":
    main()
