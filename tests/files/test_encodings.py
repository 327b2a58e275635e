"""A file that is not in Unicode is read, reported, and never written in another encoding."""

from pathlib import Path

import pytest

import workbench as wb
from workbench.suite.edits import Edits
from workbench.suite.saving import save_edits

TEXTS = {
    "shift_jis": "返金をお願いします",
    "cp1251": "Где мой заказ?",
    "euc-kr": "배송이 늦어요",
    "gb18030": "我想申请退款",
    "cp1252": "Café déjà vu",
}
# UTF-8, but for one apostrophe in Windows-1252.
MIXED_ENCODINGS = "input,expected\nCafé crème,a\n".encode() + b"don\x92t,b\n"


def write_cases(text, encoding):
    Path("cases.csv").write_bytes(f"id,input,expected\n1,{text},a\n".encode(encoding))


@pytest.mark.parametrize(("encoding", "text"), TEXTS.items())
def test_it_is_read_and_the_guess_is_named(write_suite, command, encoding, text):
    write_cases(text, encoding)
    assert wb.load(write_suite(cases="cases.csv")).cases[0].input == text
    warning = command("run", ".").err
    assert text[:3] in warning
    assert "encoding:" in warning
    write_suite(cases={"file": "cases.csv", "encoding": encoding})
    assert "encoding" not in command("run", ".").err


@pytest.mark.parametrize(
    "arguments", [["run", "."], ["lint", "."], ["init", "cases.csv", "--out=s"]]
)
def test_a_wrong_guess_shows_in_its_sample(write_suite, command, arguments):
    Path("cases.csv").write_bytes(MIXED_ENCODINGS)
    write_suite(cases="cases.csv")
    result = command(*arguments)
    output = " ".join((result.out + result.err).split())
    assert output.count("its encoding is a guess: Windows-1252") == 1
    assert "CafÃ©" in output


def test_a_stated_encoding_counts_and_is_checked(write_suite, command):
    Path("cases.csv").write_bytes("input,expected\nIs it?,是\nIs it not?,否\n".encode("gb18030"))
    assert command("init", "cases.csv", "--encoding", "GB18030", "--out", "s").code == 0
    assert [case.expected for case in wb.load("s").cases] == ["是", "否"]
    Path("cases.csv").write_bytes(MIXED_ENCODINGS)
    with pytest.raises(wb.InputError, match=r"cases.csv, line 3: the byte 0x92 is not utf-8"):
        wb.load(write_suite(cases={"file": "cases.csv", "encoding": "utf8"}))
    for unknown in ("klingon", "base64"):
        with pytest.raises(wb.InputError, match="not a known encoding"):
            wb.load(write_suite(cases={"file": "cases.csv", "encoding": unknown}))


def test_the_sample_quotes_no_holdout_case(write_suite, command):
    Path("cases.csv").write_bytes("input,split\nGrüße,holdout\nCafé,dev\n".encode("cp1252"))
    warning = command("run", write_suite(cases="cases.csv")).err
    assert "Café" in warning
    assert "Grüße" not in warning


def test_a_mined_case_goes_beside_a_guessed_file(write_suite):
    Path("cases.csv").write_bytes(MIXED_ENCODINGS)
    wb.Log("calls.jsonl").write(input="Größe?", feedback="down")
    mined = wb.mine(write_suite(cases="cases.csv"), "calls.jsonl")
    mined.confirm(mined.candidates.id[0], "c")
    assert Path("cases.csv").read_bytes() == MIXED_ENCODINGS
    assert wb.load(".").cases[-1].input == "Größe?"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig", "utf-8"])
def test_a_corrected_file_keeps_its_encoding(write_suite, encoding):
    write_cases("Café déjà vu", encoding)
    save_edits(wb.load(write_suite(cases="cases.csv")), Edits(corrected={"1": {"expected": "né"}}))
    written = Path("cases.csv").read_bytes()
    assert written == "id,input,expected\n1,Café déjà vu,né\n".encode(encoding)
    if encoding == "cp1252":
        with pytest.raises(wb.InputError, match="has no '是'"):
            save_edits(wb.load("."), Edits(corrected={"1": {"expected": "是"}}))
        assert Path("cases.csv").read_bytes() == written


def test_a_commands_other_tables_are_reported_too(write_suite, command):
    Path("log.csv").write_bytes("input,feedback\nCafé déjà vu,down\n".encode("cp1252"))
    assert "is a guess" in wb.mine(write_suite(), "log.csv").warnings[0]
    Path("m.csv").write_bytes("id,input,expected,confirm\nm,Café déjà vu,a,yes\n".encode("cp1252"))
    assert "m.csv is not in Unicode" in command("mine", ".", "--confirm", "m.csv").err
