"""Nothing leaves the machine unnamed, and no input is dropped in silence."""

import json

import pytest

from tests.support.vendors import IN_SESSION

PASSWORD = "DB_PASS=hunter22\n"


def sent(vendors):
    return "\n".join(request.json["input"] for request in vendors.requests)


def test_a_diff_leaves_out_and_names_a_new_store_of_keys_and_names_what_it_sent(box, vendors):
    box.write("cart.py", "old\n")
    box.commit()
    for name in ("cart.py", "new.py", ".env.production", "certs/tls.pem", "id_rsa", ".npmrc"):
        box.write(name, f"inside {name}\n")

    report = vendors.send("--diff").out

    assert "Attached files (2): cart.py, new.py\n" in report
    assert (
        "Left out: .env.production (contains keys), .npmrc (contains keys), "
        "certs/tls.pem (contains keys), id_rsa (contains keys)"
    ) in report
    assert sent(vendors).count("inside ") == 2


def test_a_store_that_is_named_or_changed_needs_consent_whatever_it_contains(box, vendors):
    box.write(".env", "COLOUR=red\n")
    box.commit()
    box.write(".env", "COLOUR=blue\n")

    for arguments in (["--diff"], ["--file", ".env"]):
        assert ".env (contains keys)" in vendors.send(*arguments, code=3).err
    assert vendors.requests == []


@pytest.mark.parametrize(("shown", "files"), [("no", ["cart.py"]), ("normal", ["cart.py", "new.py"])])
def test_in_a_home_of_dotfiles_a_diff_has_only_the_working_folder(box, vendors, shown, files):
    (box.project / ".git").rmdir()
    tracked = [box.write(box.home / name, "old\n") for name in (".bashrc", "code/app/cart.py")]
    box.commit(cwd=box.home)
    box.run("git", "config", "status.showUntrackedFiles", shown, cwd=box.home)
    for path in (*tracked, *(box.home / name for name in ("diary.txt", ".bash_history", "code/app/new.py"))):
        box.write(path, "new\n")

    (request,) = vendors.send("--diff", "--dry-run", "--json", cwd=box.home / "code/app").json["requests"]

    assert request["files"] == files


def test_a_new_file_outside_the_working_folder_is_left_out_and_named(box, vendors):
    box.commit()
    for name in ("notes.txt", "src/new.py"):
        box.write(name, "new\n")

    (request,) = vendors.send("--diff", "--dry-run", "--json", cwd=box.project / "src").json["requests"]

    assert request["files"] == ["new.py"]
    assert "notes.txt (new, outside this folder)" in request["notices"][0]


def test_gitignore_applies_outside_a_repository(box, vendors):
    (box.project / ".git").rmdir()
    box.write(".gitignore", "\ufeff.env\r\n*.log\r\n!kept.log\r\nbuild/\r\n")
    for name in (".env", "a.log", "kept.log", "build/b.py", "cart.py", "id_rsa"):
        box.write(name, "text")

    (request,) = vendors.send("--file", ".", "--dry-run", "--json").json["requests"]

    assert request["files"] == [".gitignore", "cart.py", "kept.log"]
    assert request["notices"] == [
        "Left out: .env (ignored by git), a.log (ignored by git), build (ignored by git), id_rsa (contains keys)"
    ]


def test_the_question_names_every_file_and_a_yes_covers_only_those(box, vendors):
    for name in ("src/a_test.py", "src/prod.py"):
        box.write(name, PASSWORD)
    named = "src/a_test.py:1 (password or secret), src/prod.py:1 (password or secret)"
    assert named in vendors.send("--file", "src", env=IN_SESSION, code=3).err
    command = {"command": "delegate --mission hi --file src --confirm secrets"}
    question = box.hook("PreToolUse", "delegate-hook", tool_name="Bash", tool_input=command)
    assert named in question["hookSpecificOutput"]["permissionDecisionReason"]
    box.write("src/later.py", PASSWORD)

    assert "src/later.py:1" in vendors.send("--file", "src", "--confirm", "secrets", env=IN_SESSION, code=3).err
    assert vendors.requests == []
    vendors.send_in_session("--file", "src", "--confirm", "secrets")
    assert sent(vendors).count(PASSWORD) == 3


def test_a_yes_to_a_question_that_named_no_file_covers_none(box, vendors):
    box.write("prod.py", PASSWORD)

    assert "prod.py:1" in vendors.send_in_session("--file", "prod.py", "--confirm", "secrets", code=3).err


def test_many_files_are_counted_and_json_names_them_all(box, vendors):
    for number in range(25):
        box.write(f"src/{number:02}.py", "x")

    assert "Attached files (25): src/00.py" in vendors.send("--file", "src").out
    assert len(box.run("delegate", "show", "--json").json["files"]) == 25


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("git diff | delegate --mission review", "the piped input is empty"),
        ("git diff no-such-branch | delegate --mission review", "the piped input is empty"),
        ("git diff | delegate --mission review --file -", "is empty"),
        ("echo a log | delegate --mission review --file list", "add --file -"),
        ('cat list | while read name; do delegate --mission "review $name"; done', "`while read` loop"),
    ],
)
def test_a_pipe_that_is_empty_or_may_be_anothers_pays_nothing(box, vendors, script, cause):
    box.write("list", "a.py\nb.py\n")
    box.commit()

    assert cause in box.run("bash", "-c", script, code=2).err
    assert vendors.attempts() == []


def test_a_loop_over_a_file_keeps_its_list(box, vendors):
    box.write("list", "a.py\nb.py\n")
    loop = 'while read name; do delegate --mission "review $name" --dry-run --json >"$name.json"; done <list'

    box.run("bash", "-c", loop)

    first, second = (json.loads(box.read(f"{name}.json"))["requests"][0] for name in ("a.py", "b.py"))
    assert "b.py" not in first["packet"]
    assert "TASK: review b.py" in second["packet"]
    assert "is reading, so it was left out" in first["notices"][0]
