"""A repository in the working folder."""

import subprocess


def git(*arguments):
    who = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    subprocess.run(["git", *who, *arguments], check=True, capture_output=True)


def commit():
    git("init", "-b", "main")
    git("add", "-A")
    git("commit", "-m", "Change it")
