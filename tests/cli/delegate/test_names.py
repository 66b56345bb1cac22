"""Each file that leaves is named as the user knows it, and none leaves under another's name."""

import pytest

PASSWORD = "DB_PASS=hunter22\n"
PATCH = "diff --git a/{0} b/{0}\n--- a/{0}\n+++ b/{0}\n@@ -0,0 +1 @@\n+{1}"


def preview(vendors, *arguments, **options):
    return vendors.send(*arguments, "--dry-run", "--json", **options).json["requests"][0]


def test_in_a_subfolder_a_changed_file_and_a_new_one_of_the_same_name_are_both_named(box, vendors):
    for name in ("config.py", "src/old.py"):
        box.write(name, "old\n")
    box.commit()
    for name in ("config.py", "src/config.py", "src/old.py"):
        box.write(name, PASSWORD)

    question = vendors.send("--diff", cwd=box.project / "src", code=3).err

    assert all(f" {name}:1 (" in question for name in ("../config.py", "config.py", "old.py"))


def test_a_saved_patch_goes_under_its_own_name(box, vendors):
    box.write("patches/a.patch", PATCH.format("cart.py", PASSWORD))
    box.write("patches/b.patch", PATCH.format(".env", "COLOUR=red\n"))

    request = preview(vendors, "--file", "patches")

    assert request["files"] == ["patches/a.patch", "patches/b.patch"]
    assert "patches/a.patch:5 (password or secret), patches/b.patch (contains keys)" in request["notices"][0]


def test_a_piped_diff_names_a_korean_file_and_a_store_in_conflict(vendors):
    quoted = 'diff --git "a/\\352\\260\\200.py" "b/\\352\\260\\200.py"\n@@ -0,0 +1 @@\n+x\n'

    request = preview(vendors, stdin=f"{quoted}diff --cc .env\n@@@ -1 -1 +1 @@@\n++COLOUR=red\n")

    assert request["files"] == ["가.py", ".env"]
    assert ".env (contains keys)" in request["notices"][0]


def test_a_mission_file_is_named(box, vendors):
    box.write("task.md", f"Review this.\n{PASSWORD}")

    (request,) = box.run("delegate", "--mission-file", "task.md", "--dry-run", "--json").json["requests"]

    assert request["files"] == ["task.md"]
    assert "task.md:2 (password or secret)" in request["notices"][0]


def test_a_link_sweeps_up_nothing_that_is_ignored(box, vendors):
    box.write(".gitignore", "local.yml\n")
    box.write("local.yml", "private")
    box.commit()
    (box.project / "notes.txt").symlink_to("local.yml")
    (box.project / "remotes.txt").symlink_to(".git/config")
    box.write("cart.py", "new")

    for arguments in (["--diff"], ["--file", "*"], ["--file", "cart.py", ".*/config", "*.txt"]):
        request = preview(vendors, *arguments)
        assert request["files"] == ["cart.py"]
        assert "notes.txt (symbolic link), remotes.txt (symbolic link)" in request["notices"][0]


def test_a_link_that_is_named_says_what_it_leads_to(box, vendors):
    (box.project / "README.md").symlink_to(box.write(box.home / "diary.txt", "Dear diary"))
    (box.project / "shot.png").symlink_to(box.write(box.home / ".ssh/work", "opaque"))

    request = preview(vendors, "--file", "README.md", "shot.png")

    assert request["files"] == ["README.md -> ~/diary.txt", "shot.png -> ~/.ssh/work"]
    assert "shot.png -> ~/.ssh/work (contains keys)" in request["notices"][0]


def test_a_glob_heeds_what_a_repository_within_ignores(box, vendors):
    box.commit()
    for name, text in {".gitignore": "local.yml\n", "local.yml": "private", "ci.yml": "public"}.items():
        box.write(f"service/{name}", text)
    box.commit(cwd=box.project / "service")

    assert preview(vendors, "--file", "**/*.yml")["files"] == ["service/ci.yml"]


def test_a_new_folder_keeps_its_ignored_files(box, vendors):
    box.write(".gitignore", "*.log\n")
    box.commit()
    for name in ("new/a.py", "new/b.log", "new/deep/c.log"):
        box.write(name, "text")

    assert preview(vendors, "--file", "new")["files"] == ["new/a.py"]


def test_a_folder_of_keys_is_left_out_to_any_depth(box, vendors):
    stores = (".envs/.production/.postgres", ".aws/sso/cache/a.json", ".secrets/db", "secrets/db_password.txt")
    for name in (*stores, "secrets/rotate.py"):
        box.write(name, "correct horse")

    assert preview(vendors, "--file", ".")["files"] == ["secrets/rotate.py"]


def test_a_store_on_stdin_needs_consent(box, vendors):
    box.write(".env", "COLOUR=red\n")

    for option in ("", "--file -"):
        assert "(contains keys)" in box.run("bash", "-c", f"delegate --mission hi {option} <.env", code=3).err


def test_a_name_that_has_the_home_folder_in_its_middle_stays_whole(box, vendors):
    name = f"copy{box.home}.py"
    box.write(name, "text")

    assert preview(vendors, "--file", name)["files"] == [name]


@pytest.mark.parametrize("source", ["< <(cat list)", '<<<"$(cat list)"'])
def test_a_loop_in_the_shell_itself_does_not_send_its_list(box, vendors, source):
    box.write("list", "a.py\nb.py\n")

    loop = f'while read name; do delegate --mission "review $name"; done {source}'

    assert "`while read` loop" in box.run("bash", "-c", loop, code=2).err
    assert vendors.requests == []
