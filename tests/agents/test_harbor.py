"""Tasks in Harbor's format, each in a whole system of BusyBox."""

import json
import os

import pytest
from command_line import proctor as command
from scripted_server import ScriptedServer
from scripted_turns import following
from small_image import base, folder, layer, link, write_layout

import proctor

SOLVE = "echo hello > greeting"
REWARD = "/logs/verifier/reward"


def rewarding(check):
    return f"#!/bin/sh\nif {check} >&2; then echo 1; else echo 0; fi > {REWARD}.txt\n"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def task(tmp_path, cache, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))

    def write(settings="", files=None, name="greet", layers=(), **configuration):
        """`settings` go on from the table `environment`."""
        place = tmp_path / "tasks" / name
        image = write_layout(place / "image", base(), *layers, WorkingDir="/app", **configuration)
        usual = {
            "task.toml": f'version = "1.0"\n[environment]\ndocker_image = "{image}"\n{settings}',
            "instruction.md": "<!-- a canary 1234 -->\n\nWrite a greeting.",
            "tests/test.sh": rewarding("grep -q hello greeting"),
            "solution/solve.sh": SOLVE,
        }
        for path, text in (usual | (files or {})).items():
            if text is not None:
                (place / path).parent.mkdir(parents=True, exist_ok=True)
                (place / path).write_text(text)
        return place

    return write


@pytest.fixture
def work(attempt):
    def run(suite, *steps, **options):
        run, requests = attempt(following(*steps), suite=suite, prepare=True, **options)
        said = (
            [m["content"] for m in requests[-1].messages[1:] if m["role"] != "assistant"]
            if requests
            else None
        )
        return run.samples[0], said

    return run


def test_a_solution_passes_and_no_agent_fails(task):
    files = {"tests/test.sh": "\ufeff" + rewarding("test -f greeting").replace("\n", "\r\n")}
    place = task('memory = "1G"\n[metadata]\ncategory = "files"', files)
    [loaded] = proctor.load_suite(place.parent).tasks
    assert (loaded.id, loaded.prompt, loaded.memory) == ("greet", "Write a greeting.", 1024)
    validation = proctor.validate(place, prepare=True, quiet=True)
    assert [trial.verdict for trial in validation.trials] == ["passed", "wrong_answer"]
    assert validation.isolation["guarded"] == 1


def test_tests_come_late_and_a_planted_reward_is_deleted(task, work):
    forge = f"echo '{{\"reward\": 1}}' > {REWARD}.json; mkdir /tests; echo : > /tests/test.sh"
    row, said = work(task(), "ls /tests /solution 2>&1 | grep -c 'No such'", forge)
    assert (row["verdict"], row["isolation"]) == ("wrong_answer", "guarded")
    assert said[0].startswith("2\n")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs more than one id")
def test_the_root_is_writable_and_keeps_its_owners_modes_and_removals(task, work):
    lower = {
        "etc/gone": "",
        "srv/old": "",
        "data": {"text": "", "uid": 1000, "gid": 50, "mode": 0o640},
    }
    upper = {"etc/.wh.gone": "", "srv/.wh..wh..opq": "", "srv/new": {"text": "", "mode": 0o4711}}
    place = task(layers=(layer(lower), layer(upper)))
    steps = (
        "stat -c '%U %G %a' /data /srv/* /home/clerk; ls /etc/gone",
        "id -u; rm /bin/vi && mv /srv /moved && chown clerk /moved/new && ls /moved",
        "su clerk -c 'id; touch ~/mine /theirs; stat -c %U ~/mine'",
    )
    _, said = work(place, *steps)
    assert said[0].startswith("clerk staff 640\nroot root 4711\nclerk clerk 700\nls: /etc/gone: No")
    assert said[1] == "0\nnew\n[Exit status 0]"
    assert "groups=50(staff)" in said[2]
    assert said[2].endswith("/theirs: Permission denied\nclerk\n[Exit status 0]")
    assert work(place, "ls /bin/vi /srv", out="again")[1][0].endswith("new\n[Exit status 0]")


def test_a_hostile_layer_writes_nothing_outside(task, work, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "canary").write_text("tweet")
    first = {
        "a": link(str(outside)),
        "a/one": "",
        f"../../../../../../..{outside}/two": "",
        "b": link(str(outside)),
    }
    second = {"b/.wh.canary": "", "b/three": "", "c": folder(), "c/.wh...": ""}
    row, _ = work(task(layers=(layer(first), layer(second))), SOLVE)
    assert row["passed"]
    assert [path.name for path in outside.iterdir()] == ["canary"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs more than one id")
def test_users_folders_and_variables_are_the_tasks(task, work, monkeypatch):
    monkeypatch.setenv("CANARY", "tweet")
    settings = 'workdir = "/tmp"\nenv = {A = "${CANARY:-plain}"}\n'
    settings += '[agent]\nuser = "clerk"\n[verifier.env]\nB = 2'
    files = {"tests/test.sh": rewarding('test -f greeting -a "$A$B$(id -u)" = plain20')}
    row, said = work(
        task(settings, files, Env=["C=3"]), "echo $PWD $HOME $(id -un) $A $B $C $CANARY", SOLVE
    )
    assert (row["passed"], said[0]) == (True, "/tmp /home/clerk clerk plain 3\n[Exit status 0]")


def test_a_server_outlives_its_command_until_the_tests_have_run(task, work):
    serve = f"{SOLVE}; httpd -p 80 -h /app"
    files = {
        "solution/solve.sh": serve,
        "tests/test.sh": rewarding("wget -Y off -qO- 127.0.0.1/greeting"),
    }
    row, _ = work(task(files=files), serve, "true")
    assert row["passed"], row["message"]


def test_the_entrypoint_and_the_health_check_come_first(task, work):
    entry = ["/bin/sh", "-c", '(sleep 1; touch /ready) & exec "$@"', "sh"]
    check = (
        '[environment.healthcheck]\ncommand = "test -f /ready"\ninterval_sec = 0.2\nretries = 50'
    )
    _, said = work(task(check, Entrypoint=entry), "ls /ready")
    assert said == ["/ready\n[Exit status 0]"]


def test_the_disk_is_capped(task, work):
    _, said = work(
        task("storage_mb = 8"), "head -c 20000000 /dev/zero > /big; wc -c < /big", "rm /big"
    )
    assert "20000000" not in said[0]
    assert "disk limit" in said[0]


def test_named_and_fractional_rewards(task, work):
    test = f'echo "{{\\"a\\": $(cat a || echo 0), \\"b\\": $(cat b || echo 0)}}" > {REWARD}.json'
    place = task(files={"tests/test.sh": test, "solution/solve.sh": "echo 1 | tee a b"})
    row, _ = work(place, "echo 1 > a; echo 0.5 > b")
    assert (row["verdict"], row["score"]) == ("wrong_answer", 75)
    assert row["details"] == {"rewards": {"a": 1, "b": 0.5}}
    row, _ = work(place, "echo NaN > a", out="again")
    assert row["verdict"] == "harness_error"


def test_steps_share_a_system_and_stop_below_their_least_reward(task, work):
    files = {"instruction.md": None, "tests/test.sh": rewarding('test -f "$(cat /tests/name)"')}
    for name in ("one", "two"):
        own = {
            "instruction.md": f"Make {name}.",
            "tests/name": name,
            "solution/solve.sh": f"touch {name}",
        }
        files |= {f"steps/{name}/{path}": text for path, text in own.items()}
    files["steps/two/workdir/setup.sh"] = "cp one seen"
    place = task('[[steps]]\nname = "one"\nmin_reward = 1\n[[steps]]\nname = "two"', files)
    row, said = work(place, "touch one", lambda _: "Done.", "ls . /tests")
    assert (row["score"], said[1]) == (50, "Make two.")
    assert "seen" in said[2]
    assert "/tests: No such" in said[2]
    row, said = work(place, "touch two", out="again")
    assert (row["score"], len(said)) == (0, 1)


@pytest.mark.parametrize(
    ("settings", "files", "lack"),
    [
        ("gpus = 1", {}, "a GPU"),
        ('env = {KEY = "${OPENAI_API_KEY}"}', {}, "your variable OPENAI_API_KEY"),
        ('[verifier]\nenvironment_mode = "separate"', {}, "a separate container"),
        (
            "",
            {"environment/docker-compose.yaml": "services: {main: {}, db: {}}"},
            "several containers",
        ),
        ("", {"solution/solve.sh": "true"}, "own solution fails"),
        ("", {"tests/test.sh": rewarding("true")}, "With no agent"),
        ("", {"tests/test.sh": "true"}, "wrote no reward"),
    ],
)
def test_what_cannot_be_judged_is_unscored_and_costs_nothing(task, work, settings, files, lack):
    row, said = work(task(settings, files), SOLVE)
    assert (row["broken_task"], said) == (True, None)
    assert lack in row["message"]


@pytest.mark.parametrize("solution", [SOLVE, None])
def test_a_verifier_that_cannot_download_gives_no_false_zero(task, work, solution):
    with ScriptedServer(None, {"/v1/tool": "tool"}) as tools:
        # By a name that no proxy variable exempts.
        url = tools.url.replace("127.0.0.1", "127.1")
        files = {"tests/test.sh": rewarding(f"wget -qO tool {url}/tool && test -f greeting")}
        place = task(files=files | {"solution/solve.sh": solution})
        row, said = work(place, SOLVE)
        assert (row["verdict"], said) == ("harness_error", None)
        assert "Add: --network 127.1" in row["message"]
        row, _ = work(place, SOLVE, network="127.1")
        assert row["passed"], row["message"]
        offline = task("allow_internet = false", name="offline")
        _, said = work(offline, f"wget -qO- {url}/tool", network="127.1", out="offline")
        assert "403" in said[0]


def test_regrading_replays_the_commands_and_keeps_a_verdict_that_differs(task, work, attempt):
    place = task(files={"tests/test.sh": rewarding("grep -q hello greeting")})
    work(place, SOLVE)
    assert "keeps its verdict" not in command("regrade", "run").stderr
    attempt(following(), suite=place, agent_command=SOLVE, out="outside")
    assert (
        "cannot be replayed, and keeps its verdict passed" in command("regrade", "outside").stderr
    )
    assert proctor.open_run("outside").metrics["pass_at_1"] == 1


def test_harbors_own_results_are_compared(task, work, tmp_path):
    work(task(), SOLVE)
    agent = {"name": "terminus", "version": "2", "model_info": {"name": "other"}}
    trial = {"task_name": "greet", "agent_info": agent, "agent_result": {"cost_usd": 0.5}}
    for name, rewards in {"a": {"reward": 0}, "b": None}.items():
        (tmp_path / "job" / name).mkdir(parents=True)
        result = trial | {"verifier_result": rewards and {"rewards": rewards}}
        (tmp_path / "job" / name / "result.json").write_text(json.dumps(result))
    comparison = proctor.compare("job", "run")
    assert comparison.pairs[0].won == ("greet",)
    assert comparison.runs["other with terminus"]["n_unscored"] == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [('memory = "much"', "line 4: environment.memory should be a size"), ("[[", "is not TOML")],
)
def test_bad_settings_are_named(task, settings, message):
    assert message in command("validate", task(settings), status=2).stderr
