import pytest

from hooks.shell_text import arguments_of, simple_commands


@pytest.mark.parametrize(
    "text",
    [
        "delegate init",
        "cd . && /opt/bin/delegate init; ls",
        "uv run delegate init | cat",
        "$(which delegate) init",
        "`which delegate` init",
        '"dele"gate in\\it',
        "delegate\t\\\n init",
        "timeout 9 bash -lc 'sh -c \"delegate init\"'",
        'echo "$(delegate init)"',
        "bash <<'END'\ndelegate init\nEND",
        "cat <<END\n$(delegate init)\nEND",
        "cat <<'END'\nit's data\nEND\ndelegate init # it's code",
        "echo '<<X'\ndelegate init",
    ],
)
def test_a_command_is_found_however_bash_spells_it(text):
    assert [words[:1] for words in arguments_of("delegate", simple_commands(text))] == [["init"]]


@pytest.mark.parametrize(
    "text",
    [
        r"& 'C:\내 도구\Delegate.exe' init",
        r"C:\bin\delegate.exe `" + "\r\n init",
        "@'\nit's delegate settle\n'@ | delegate init",
        'pwsh -Command "delegate init"',
    ],
)
def test_a_command_is_found_however_powershell_spells_it(text):
    assert arguments_of("delegate", simple_commands(text, powershell=True)) == [["init"]]


@pytest.mark.parametrize(
    "text",
    ["git commit -m 'mend delegate init'", "cat <<'END'\ndelegate init\nEND", "ls delegate/ delegate.py", "'", ""],
)
def test_data_is_no_command(text):
    assert arguments_of("delegate", simple_commands(text)) == []


def test_a_redirection_is_a_word_of_its_own():
    assert simple_commands("A='b c' echo ''>>out 2>&1&ls") == [
        ["A=b c", "echo", "", ">>", "out", "2", ">&", "1"],
        ["ls"],
    ]
