"""What a workspace keeps between its commands, and what it does not."""

FILES = {"project/kept": "1", "project/changed": "2", "project/old/gone": "3"}


def outputs(work):
    return [each["stdout"] or each["status"] for each in work.done]


def test_changes_last_and_leave_the_starting_files_alone(prison):
    work = prison.work(
        "cd project && echo x >> changed && mv old new && ln -s kept link",
        "cat project/changed project/new/gone project/link",
        files=FILES,
    )
    assert outputs(work) == [0, "2x\n31"], work
    assert work.changes == {
        "project/changed": "2x\n",
        "project/old/gone": None,
        "project/new/gone": "3",
        "project/link": "kept",
    }
    assert work.layer == FILES


def test_a_link_does_not_lead_proctor_out(prison):
    work = prison.work(f"ln -s {prison.canary} project/a && ln -s {prison.folder} project/b")
    assert work.changes == {"project/a": str(prison.canary), "project/b": str(prison.folder)}


def test_nothing_reaches_the_next_workspace(prison):
    prison.work('echo left > project/left && echo left > "$TMPDIR/left"')
    assert outputs(prison.work('ls -A project; cat "$TMPDIR/left"')) == [1]
    assert not list(prison.temporary.rglob("left"))


def test_it_goes_on_after_a_command_that_hangs(prison):
    work = prison.work("echo 1 > a; sleep 20", "cat a", wall_seconds=0.3)
    assert [each["ending"] for each in work.done] == ["wall_limit", "exited"]
    assert outputs(work)[1] == "1\n"


def test_a_server_outlives_its_command_where_processes_are_private(prison):
    work = prison.work("(sleep 0.2; echo up > up) > /dev/null 2>&1 &", "sleep 0.6; cat up")
    assert outputs(work)[1] == ("up\n" if prison.backend == "bubblewrap" else 1)


def test_the_disk_limit_is_for_all_commands_together(prison):
    commands = [f"head -c 3000000 /dev/zero > {name}" for name in "abcd"]
    endings = [each["ending"] for each in prison.work(*commands, disk_mb=8).done]
    assert endings[:3] == ["exited", "exited", "disk_limit"]


def test_memory_is_watched_between_commands(prison):
    hog = "import time; time.sleep(0.2); x = b'x' * (200 << 20); time.sleep(1); open('fed', 'w')"
    work = prison.work(f'"$PYTHON" -c "{hog}" &', "sleep 2", "cat fed", memory_mb=100)
    assert outputs(work)[2] == 1


def test_a_sealed_file_stays_or_shows_that_it_was_touched(prison):
    work = prison.work(
        "echo x >> project/kept; rm project/kept", files=FILES, sealed=["project/kept"]
    )
    assert work.changes == ({} if prison.backend == "bubblewrap" else {"project/kept": None})


def test_terminals_and_shared_memory_work_under_bubblewrap(prison):
    code = "import mmap, os; mmap.mmap(-1, 4096); print(os.isatty(os.openpty()[1]))"
    expected = "True\n" if prison.backend == "bubblewrap" else 1
    assert outputs(prison.work(f'"$PYTHON" -c "{code}"')) == [expected]
