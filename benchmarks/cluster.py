"""Who does the work on a cluster: `tests/cluster/isolated python -m benchmarks.cluster [AUTHORS]`.

The head, both worker nodes and the S3 server share this machine, so only processor time and memory mean anything.
"""

import contextlib
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil

from benchmarks.common import record
from benchmarks.large_corpus import large_corpus
from tests.cluster import nodes

STAGES = "Features", "Terms", "RayTrainWorker"


def watched(cluster, *arguments):
    """Processor seconds by process, from a look at each twice a second."""
    started, job, peak = time.perf_counter(), nodes.submit(cluster, "-m", "pipelines", *arguments), 0
    seconds, earlier, owners, stages = {}, {}, {}, {}
    while job.poll() is None:
        driver = nodes.job_driver(cluster)
        for owner, node in zip(("head", "node_1", "node_2"), cluster.list_all_nodes(), strict=True):
            for process in nodes.raylet(node).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    seconds[process] = sum(process.cpu_times()[:2])
                    earlier.setdefault(process, seconds[process] * (time.perf_counter() - started < 0.4))
                    owners[process] = "driver" if process == driver else owners.get(process, owner)
                    for stage in STAGES:
                        if stage in process.cmdline()[0]:
                            stages[process] = stage
                    peak = max(peak, process.memory_info().rss if process == driver else 0)
        time.sleep(0.5)
    assert job.returncode == 0
    sums = defaultdict(float)
    for process, total in seconds.items():
        for name in filter(None, ("all", owners[process], stages.get(process))):
            sums[name] += total - earlier[process]
    return {"command": arguments[0], "seconds": time.perf_counter() - started, "driver_gigabytes": peak / 1e9, **sums}


def main():
    corpus = large_corpus(authors := int(sys.argv[1]) if sys.argv[1:] else 30_000)
    with (
        tempfile.TemporaryDirectory() as folder,
        nodes.private_network(Path(folder)),
        nodes.s3_server(Path(folder)) as s3,
        nodes.head_and_two_nodes() as cluster,
    ):
        s3.put(str(corpus), "study/posts.csv")
        rows = [
            watched(cluster, "train", "s3://study/posts.csv", "-o", "s3://study/run"),
            watched(cluster, "predict", "s3://study/run", "s3://study/posts.csv", "-o", "s3://study/answers.csv"),
        ]
    record("cluster", [{"authors": authors, **row} for row in rows])


if __name__ == "__main__":
    main()
