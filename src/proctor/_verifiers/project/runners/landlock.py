"""What runners need in place of the calls and files that Landlock takes away."""

from dataclasses import replace

from proctor._core.job import Job

# Node's own reads /proc, and vitest's workers never end without it.
_MEMORY_USAGE = b"""\
const rss = () => process.resourceUsage().maxRSS * 1024;
process.memoryUsage = Object.assign(() => {
  const heap = require("node:v8").getHeapStatistics();
  return { rss: rss(), heapTotal: heap.total_heap_size, heapUsed: heap.used_heap_size };
}, { rss });
"""
_FILES = {"landlock/memory.cjs": _MEMORY_USAGE}
_ENV = {"NODE_OPTIONS": '--require "{scratch}/landlock/memory.cjs"'}


def with_landlock_shims(job: Job, backend: str) -> Job:
    if backend != "landlock":
        return job
    # vitest looks `localhost` up.
    readable = (*job.readable, "/etc/hosts")
    return replace(job, files={**job.files, **_FILES}, env={**job.env, **_ENV}, readable=readable)
