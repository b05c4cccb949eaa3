"""Spreading workers over a cluster's nodes, and summing up what the nodes have."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from proctor._core.grade import Machine
from proctor._core.job import Confinement

# One Python process cannot keep many more workers fed.
WORKERS_PER_ACTOR = 8


def share_out(cpus: Mapping[str, int], workers: int | None) -> list[tuple[str, int]]:
    """Each actor's node and number of workers. The nodes are filled evenly."""
    slots = sorted((slot, node) for node, count in cpus.items() for slot in range(count))
    counts = Counter(node for _, node in slots[:workers])
    return [
        (node, min(WORKERS_PER_ACTOR, count - start))
        for node, count in counts.items()
        for start in range(0, count, WORKERS_PER_ACTOR)
    ]


def merge(environments: Mapping[str, Machine], warnings: Sequence[str]) -> Machine:
    """What holds on every node, with a warning for each thing in which they differ."""
    nodes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for node, found in environments.items():
        for name, version in {"the sandbox": found.confinement.backend, **found.toolchains}.items():
            nodes[name][version].append(node)
    differences = [
        f"The Ray nodes differ in {name}, so a verdict may depend on the node: "
        + "; ".join(f"{version} on {', '.join(where)}" for version, where in versions.items())
        for name, versions in nodes.items()
        if len(versions) > 1
    ]
    joined = {name: " | ".join(sorted(versions)) for name, versions in nodes.items()}
    confinements = [found.confinement for found in environments.values()]
    confinement = Confinement(
        joined.pop("the sandbox"),
        tuple(e for e in confinements[0].enforced if all(e in c.enforced for c in confinements)),
        tuple(dict.fromkeys(gap for each in confinements for gap in each.gaps)),
    )
    theirs = (warning for found in environments.values() for warning in found.warnings)
    return Machine(confinement, joined, tuple(dict.fromkeys((*warnings, *theirs, *differences))))
