"""Writes a spreadsheet."""

from xlsxwriter import Workbook


def workbook(name, **sheets):
    """Write each sheet's rows from column B, with formatted empty rows below them."""
    with Workbook(name, {"default_date_format": "dd/mm/yyyy"}) as book:
        bold = book.add_format({"bold": True})
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for line, row in enumerate(rows):
                sheet.write_row(line, 1, row)
            for line in range(len(rows), len(rows) + 20):
                sheet.write_blank(line, 1, None, bold)
    return name
