"""What runners need in place of the calls and files that Landlock takes away."""

# Node's own reads /proc, and vitest's workers never end without it.
_MEMORY_USAGE = b"""\
const rss = () => process.resourceUsage().maxRSS * 1024;
process.memoryUsage = Object.assign(() => {
  const heap = require("node:v8").getHeapStatistics();
  return { rss: rss(), heapTotal: heap.total_heap_size, heapUsed: heap.used_heap_size };
}, { rss });
"""
FILES = {"landlock/memory.cjs": _MEMORY_USAGE}
ENV = {"NODE_OPTIONS": '--require "{scratch}/landlock/memory.cjs"', "GIT_CONFIG_NOSYSTEM": "1"}
# vitest looks `localhost` up.
READABLE = ("/etc/hosts",)
