"""A user's own notebook, for reports."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook


def write_notebook(*sources):
    cells = [new_markdown_cell("## My notes"), *map(new_code_cell, sources)]
    nbformat.write(new_notebook(cells=cells), "mine.ipynb")
    return "mine.ipynb"
