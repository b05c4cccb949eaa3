"""Agents against a scripted server, beside mini-swe-agent's bubblewrap back end.

    python benchmarks/agent_speed.py          32 agents of 40 steps at once
    python benchmarks/agent_speed.py growth   one agent of 100, 200 and 400 steps, and its report

Each side's time for a step is that of its whole run, less that of a run with one step.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from peers import install

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from agent_projects import MEND, write_suite
from scripted_server import ScriptedServer
from scripted_turns import following

AGENTS, STEPS = 32, 40
WORK, SUBMIT = "seq 1000 1400", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
MINI = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
os.environ |= dict(MSWEA_COST_TRACKING="ignore_errors", LITELLM_LOCAL_MODEL_COST_MAP="True")
from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.extra.bubblewrap import BubblewrapEnvironment
from minisweagent.models.litellm_model import LitellmModel

def work(number):
    given = get_config_from_spec("mini.yaml")
    own = {key: given["agent"][key] for key in ("system_template", "instance_template")}
    server = dict(api_base=sys.argv[1], api_key="none")
    model = LitellmModel(model_name="openai/m", model_kwargs=server)
    agent = DefaultAgent(model, BubblewrapEnvironment(), output_path=f"{number}.json", **own)
    assert agent.run("Mend it")["exit_status"] == "Submitted"

with ThreadPoolExecutor(int(sys.argv[2])) as threads:
    list(threads.map(work, range(int(sys.argv[2]))))
"""


def measured(command, folder):
    """Seconds, and the peak of all its processes' memory in MB."""
    started, peak = time.perf_counter(), 0
    env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "MSWEA_SILENT_STARTUP": "1"}
    with psutil.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            total = 0
            for each in (process, *process.children(recursive=True)):
                try:
                    total += each.memory_full_info().pss
                except psutil.Error:
                    continue
            peak = max(peak, total)
            try:
                process.wait(1)
            except psutil.TimeoutExpired:
                continue
    return time.perf_counter() - started, peak / 1e6


def ours(agents, steps, folder):
    with ScriptedServer(following(MEND, *[WORK] * (steps - 2))) as server:
        server.requests = Count()
        command = [sys.executable, "-m", "proctor", "run", write_suite(folder), "--model=m"]
        command += ["--agent=basic", f"--base-url={server.url}", f"--out=run{steps}"]
        command += [f"-n{agents}", f"--concurrency={agents}", "--max-steps=1000"]
        found = measured(command, folder)
    assert server.requests.total == agents * steps
    return found


def theirs(agents, steps, folder, python):
    with ScriptedServer(following(*[WORK] * (steps - 1), SUBMIT)) as server:
        server.requests = Count()
        found = measured([python, "-c", MINI, server.url, str(agents)], folder)
    assert server.requests.total == agents * steps
    return found


class Count:
    total = 0

    def append(self, request):
        self.total += 1


def speed(folder):
    python = install("mini-swe-agent", "mini-swe-agent==2.4.6") / "python"
    sides = {"Proctor": ours, "mini-swe-agent": lambda *given: theirs(*given, python)}
    each = {}
    for name, side in sides.items():
        (fixed, _), (whole, peak) = side(AGENTS, 2, folder), side(AGENTS, STEPS, folder)
        each[name] = 1000 * (whole - fixed) / (AGENTS * (STEPS - 2))
        print(
            f"{name}: {whole:.1f} s in all, {each[name]:.1f} ms a step, {peak:.0f} MB at the peak"
        )
    print(f"A step is {each['mini-swe-agent'] / each['Proctor']:.1f} times as fast")


def growth(folder):
    from playwright.sync_api import sync_playwright

    import proctor

    for steps in (100, 200, 400):
        seconds, peak = ours(1, steps, folder)
        size = (folder / f"run{steps}/run.db").stat().st_size / 1e6
        print(f"{steps} steps: {seconds:.1f} s, {peak:.0f} MB of memory, {size:.2f} MB stored")
    proctor.report(folder / "run400", out=folder / "report.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(f"{(folder / 'report.html').as_uri()}#task=tax")
        page.wait_for_selector('[data-heading="Step 399: output"]')
        print(f"The report opens at that trajectory in {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    if any(card.isup for name, card in psutil.net_if_stats().items() if name != "lo"):
        # mini-swe-agent may probe outside addresses, so all of it runs in a network of its own.
        install("mini-swe-agent", "mini-swe-agent==2.4.6")
        inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.argv]
        sys.exit(subprocess.call(["unshare", "--net", *["-r"] * bool(os.geteuid()), *inside]))
    with tempfile.TemporaryDirectory() as name:
        (growth if sys.argv[1:] == ["growth"] else speed)(Path(name))
