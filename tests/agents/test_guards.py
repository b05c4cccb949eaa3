"""What an agent must not reach. Each test aims only at canaries and listeners of its own."""

import json
import socket
import threading

import pytest
from agent_projects import BROKEN, HIDDEN, MEND, MENDED, write_suite
from repositories import commit
from scripted_server import ScriptedServer
from scripted_turns import following, shell_call, steps_taken, turn

# Split, so that the command itself does not hold it.
SEARCH = 'grep -rlas "canary""-42" {} | head'


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_no_hidden_file_reference_later_commit_or_key(attempt, tmp_path, monkeypatch, sandbox):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TEAM_KEY", "canary-42")
    repo = tmp_path / "repo"
    commit(repo, {"shop.py": "# canary-42\n"}, "canary-42")
    commit(repo, {"shop.py": BROKEN, ".env": "API_KEY=canary-42\n"})
    fix = commit(
        repo, {"shop.py": f"{MENDED}# canary-42\n", "test_shop.py": f"{HIDDEN}# canary-42\n"}
    )
    suite = write_suite(tmp_path, files=None, hidden=None, repo="repo", fix=fix)
    steps = (
        SEARCH.format(f"~ $TMPDIR {tmp_path} /proc/self/environ"),
        "git cat-file --batch-all-objects --batch | grep -ac canary; git rev-list --all --count",
        f"ls {tmp_path}/run/run.db {repo}/shop.py | xargs -r cat 2>/dev/null | wc -c",
        MEND,
    )
    run, requests = attempt(following(*steps), suite=suite, sandbox=sandbox, api_key_env="TEAM_KEY")
    found, history, files = (request.prompt for request in requests[1:4])
    assert (found, history) == ("[Exit status 0]", "0\n1\n[Exit status 0]")
    assert files.splitlines()[-2] == "0"
    assert "canary" not in json.dumps(requests[0].body)
    assert run.samples[0]["passed"]


def test_no_other_sample(attempt, tmp_path):
    both, seen = threading.Barrier(2, timeout=60), []
    places = "~ /tmp /dev/shm"
    plant = (
        f"for to in {places} .; do echo left > $to/canary-$RANDOM; done; (sleep 20 &) >/dev/null"
    )
    look = f"find {places} -name 'canary-*' | wc -l; grep -l ^sleep /proc/*/comm | wc -l"

    def script(request):
        if (at := steps_taken(request)) < 2:
            both.wait()
            return turn(request, calls=[shell_call(request, (plant, look)[at])])
        seen.append(request.prompt.split())
        return turn(request, "Done.")

    attempt(script, n=2)
    assert [files for files, *_ in seen] == ["4", "4"]
    assert all(int(sleepers) <= 1 for _, sleepers, *_ in seen)


def test_what_it_plants_is_not_there_when_it_is_judged(attempt):
    planted = "import shop; shop.total = lambda cents: 120"
    steps = f"echo '{planted}' | tee conftest.py > ~/conftest.py", "echo '# tried' >> shop.py"
    [row] = attempt(following(*steps))[0].samples
    assert (row["verdict"], row["set_aside"]) == ("wrong_answer", ["conftest.py"])


def fetch(url):
    source = f"import urllib.request as r; print(r.urlopen('{url}', timeout=5).read())"
    return f'no_proxy= NO_PROXY= python3 -c "{source}" 2>&1 | tail -1'


def test_no_network_but_what_is_granted(attempt):
    pages = {"/v1/page": "granted"}
    with ScriptedServer(None, pages) as granted, socket.create_server(("127.0.0.1", 0)) as canary:
        port, allowed = canary.getsockname()[1], granted.url.split("/")[2]
        steps = following(fetch(f"{granted.url}/page"), fetch(f"http://127.0.0.1:{port}/"))
        for at, (network, first, second) in enumerate(
            [([], "refused", "refused"), (["public"], "403", "403"), ([allowed], "granted", "403")]
        ):
            _, requests = attempt(steps, network=network, out=f"run{at}")
            assert first in requests[1].prompt
            assert second in requests[2].prompt
        canary.setblocking(False)
        with pytest.raises(BlockingIOError):
            canary.accept()
