"""What the browser tests of the screen share."""

OPEN = 'import workbench as wb\nbench = wb.Workbench(".", concurrency=1, retries=0)\nbench'
CASES = [
    {"id": c, "input": c, "expected": c, "tags": tag} for c, tag in zip("abc", "xxy", strict=True)
]
STYLES = {"v1": {"system": "Terse."}, "v2": {"system": "Chatty."}}


def two_styles(call):
    """Terse is exact but gets c wrong. Chatty always has the answer, but is exact only on c."""
    if call.system == "Terse.":
        return "?" if call.user == "c" else call.user
    return call.user if call.user == "c" else f"So: {call.user}"
