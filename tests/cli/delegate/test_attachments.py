"""Diffs, folders, piped input, images and PDFs."""

import base64
import io
import json
import re

import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from tests.support.vendors import GPT_KEY

PNG = b"\x89PNG\r\n\x1a\n" + bytes(50)


def pdf(*texts):
    writer = PdfWriter()
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Courier")}
    )
    for text in texts:
        page = writer.add_blank_page(200, 200)
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
        )
        content = DecodedStreamObject()
        content.set_data(f"BT /F 9 Tf ({text}) Tj ET".encode())
        page.replace_contents(content.flate_encode())
    writer.write(file := io.BytesIO())
    return file.getvalue()


def preview(vendors, *arguments, **options):
    return vendors.send(*arguments, "--dry-run", "--json", **options).json["requests"][0]


def names_in(packet):
    return re.findall(r"^--- end of (.*) ---$", packet, re.MULTILINE)


def test_a_diff_has_the_uncommitted_changes_and_the_new_files(box, vendors):
    for name in ("cart.py", "옛날.txt", "_secrets/.env", "logo.png"):
        box.write(name, "old\n")
    box.write(".gitignore", "*.log\n")
    box.commit()
    assert "every requested diff and file is empty" in vendors.send("--diff", code=2).err
    for name, content in {"cart.py": "staged\n", "_secrets/.env": "hidden\n", "logo.png": PNG}.items():
        box.write(name, content)
    box.run("git", "add", ".")
    for name, content in {
        "옛날.txt": "새 내용입니다\n".encode("cp949"),
        "src/new.py": "fresh",
        "run.log": "noise",
    }.items():
        box.write(name, content)

    request = preview(vendors, "--diff", cwd=box.project / "src")

    assert names_in(request["packet"]) == ["git diff", "new.py"]
    assert all(words in request["packet"] for words in ("-old\n+staged", "b/옛날.txt", "+새 내용입니다", "fresh"))
    assert "hidden" not in request["packet"]
    assert request["notices"] == ["Left out: ../logo.png (not text)"]


def test_a_diff_against_a_ref_or_before_the_first_commit(box, vendors):
    box.write("cart.py", "first\n")
    box.run("git", "init")
    box.run("git", "add", ".")
    assert "+first" in preview(vendors, "--diff")["packet"]
    box.commit()
    box.write("cart.py", "first\npassword = 'hunter2hunter2'\n")
    box.commit()

    assert "cart.py:2 (password or secret)" in vendors.send("--diff", "HEAD~1", code=3).err
    assert "bad revision" in vendors.send("--diff", "no-such-branch", code=2).err


def test_a_folder_or_glob_leaves_out_and_names_what_should_not_go(box, vendors):
    box.write(".gitignore", "build/\n.env\n")
    files = {"a.py": "a", "깊은/b.py": "b".encode("utf-16"), "build/c.py": "c", ".env": "d", "_secrets/e.py": "e"}
    for name, content in {**files, "logo.png": PNG, "big.db": bytes(5 << 20)}.items():
        box.write(f"src/{name}", content)
    (box.project / "src/out.py").symlink_to(box.write(box.home / "private", "f"))
    box.commit()

    for arguments in (["src"], ["src/**/*.py"], ["src/a.py", "src/깊은/b.py", "src/a.py"]):
        assert names_in(preview(vendors, "--file", *arguments)["packet"]) == ["src/a.py", "src/깊은/b.py"]

    assert preview(vendors, "--file", "src")["notices"] == [
        "Left out: src/.env (ignored by git), src/_secrets (contains keys), src/big.db (not text), "
        "src/build (ignored by git), src/logo.png (not text), src/out.py (symbolic link)"
    ]
    assert "No file matches *.rs" in vendors.send("--file", "*.rs", code=2).err
    box.write(".git/index", "damaged")
    assert "cannot tell which files git ignores in src" in vendors.send("--file", "src", code=2).err


def test_piped_input_goes_along_and_beside_a_file_it_must_be_named(box, vendors):
    box.write("cart.py", "total = 1")

    assert preview(vendors, stdin="a log")["files"] == ["stdin"]
    assert "add --file -" in vendors.send("--file", "cart.py", stdin="a log", code=2).err
    assert names_in(preview(vendors, "--file", "cart.py", "--file", "-", stdin="a log")["packet"]) == [
        "cart.py",
        "stdin",
    ]


def test_a_pipe_left_open_and_silent_does_not_hang_the_call(box, vendors):
    with box.start("delegate", "--mission", "hi", "--json") as process:
        (result,) = json.loads(process.stdout.read())["results"]

    assert result["status"] == "ok"
    assert "No input arrived on stdin within 3 s" in result["notices"][0]


def test_nothing_is_paid_for_nothing_to_review(box, vendors):
    box.write("empty.py", " \n")

    assert "is empty" in vendors.send("--file", "empty.py", code=2).err
    assert "only once" in box.run("delegate", "--mission", "-", "--file", "-", stdin="리뷰", code=2).err
    assert vendors.attempts() == []


@pytest.mark.parametrize("vendor", ["gpt", "gemini", "house"])
def test_an_image_and_a_pdf_go_as_they_are(box, vendors, vendor):
    vendors.add_house(takes=["image", "pdf"])
    contents = {"화면.PNG": PNG, "spec.pdf": pdf("one", "two")}

    vendors.send("--vendor", vendor, "--file", *(box.write(name, data) for name, data in contents.items()))

    body = vendors.requests[0].body.replace(b"-", b"+").replace(b"_", b"/")  # Google's base64 is the URL-safe one
    assert all(base64.b64encode(data) in body for data in contents.values())
    assert b"image/png" in body
    assert b"application/pdf" in body


def test_a_small_pdf_is_reserved_for_by_its_pages_and_its_text(box, vendors):
    assert box.write("long.pdf", pdf(*["word " * 2000] * 10)).stat().st_size < 10_000

    added = preview(vendors, "--file", "long.pdf")["worst_case_usd"] - preview(vendors)["worst_case_usd"]

    assert added == pytest.approx(10 * (8000 + 10_000) * 5 / 1e6, rel=0.01)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", b"%PDF-1.7 torn", "damaged or has a password"),
        ("a.pdf", pdf(GPT_KEY), "a.pdf:1 contains one of your API keys"),
        ("a.png", PNG + GPT_KEY.encode(), "contains one of your API keys"),
        ("a.txt", f"한글\r\n\r\n{GPT_KEY}".encode("utf-16"), "a.txt:3 contains one of your API keys"),
    ],
    ids=["torn", "key-in-pdf", "key-in-image", "key-in-utf-16"],
)
def test_a_file_that_is_refused(box, vendors, name, content, cause):
    assert cause in vendors.send("--file", box.write(name, content), code=2).err


def test_a_provider_that_takes_no_pdf_is_sent_none(box, vendors):
    vendors.add_house()

    assert (
        "house does not accept" in vendors.send("--vendor", "house", "--file", box.write("a.pdf", pdf("")), code=2).err
    )


@pytest.mark.parametrize(("name", "limit"), [("huge.png", "12 MiB"), ("huge.pdf", "12 MiB"), ("huge.txt", "4 MiB")])
def test_a_huge_file_is_refused_unread(box, vendors, name, limit):
    with box.write(name, "").open("wb") as file:
        file.truncate(8 << 30)
    box.cap_memory_and_cpu()

    assert limit in vendors.send("--file", name, code=2).err
