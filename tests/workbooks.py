"""The least that is an Excel workbook."""

import zipfile

_OFFICE = "http://schemas.openxmlformats.org"


def write_workbook(path, table, more=""):
    def cell(value):
        is_text = isinstance(value, str)
        return f"<c t='str'><v>{value}</v></c>" if is_text else f"<c><v>{value}</v></c>"

    def link(kind, target):
        kind = f"{_OFFICE}/officeDocument/2006/relationships/{kind}"
        return (
            f"<Relationships><Relationship Id='a' Type='{kind}' Target='{target}'/></Relationships>"
        )

    rows = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in table)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", link("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", link("worksheet", "one.xml"))
        book.writestr("xl/workbook.xml", "<workbook><sheet name='A' r:id='a'/></workbook>")
        book.writestr("xl/one.xml", f"<worksheet><sheetData>{rows}{more}</sheetData></worksheet>")
