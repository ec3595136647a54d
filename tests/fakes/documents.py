"""Small PDF, Word and Excel files, made on the spot."""

import io
import zipfile
from xml.sax.saxutils import escape

from openpyxl import Workbook

from bots.knowledge.reading.archives import SPACES

_SPACES = " ".join(f'xmlns:{prefix}="{space}"' for prefix, space in SPACES.items())
_FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "code": "Courier"}
PAGE_PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def line(text, y, x=72, size=11, font="plain"):
    """`y` counts from the top of a Letter page."""
    text = text.replace("(", "\\(").replace(")", "\\)")
    return f"BT /{font} {size} Tf {x} {792 - y} Td ({text}) Tj ET"


def field(entries, y, x, width=12):
    """A form's field on the line at `y`."""
    return f"<</Type/Annot/Subtype/Widget/Rect[{x} {789 - y} {x + width} {802 - y}]{entries}>>"


def hebrew(text, y, right):
    """A line that ends at `right`, drawn from the left. Capitals from A stand for the Hebrew letters."""
    return line(text, y, right - 6.6 * len(text), font="hebrew")


def pdf(*pages, bookmarks=(), encrypted=False, links=(), fields=(), listed=True, rotate=0, stamps=()):
    """A page is a list of `line`s, a bookmark a title and its page's index, a link (address, y, x, to x).

    `fields` go on the first page, `listed` in a form or not. `/S0 Do` draws the first of the `stamps`.
    """
    first_field = 4 + 2 * len(pages) + len(bookmarks)
    widgets = " ".join(f"{first_field + at} 0 R" for at in range(len(fields)))
    form = f"/AcroForm<</Fields[{widgets}]>>" if fields and listed else ""
    drawn = "".join(f"/S{at} {first_field + len(fields) + at} 0 R" for at in range(len(stamps)))
    letters = "".join(f"/uni{0x5D0 + at:04X}" for at in range(26))
    notes = "".join(
        f"<</Subtype/Link/Rect[{left} {790 - y} {right} {802 - y}]/A<</S/URI/URI({address})>>>>"
        for address, y, left, right in links
    )
    fonts = " ".join(
        f"/{name} <</Type/Font/Subtype/Type1/BaseFont/{font}/Encoding/WinAnsiEncoding>>"
        for name, font in _FONTS.items()
    )
    fonts += (
        f"/hebrew <</Type/Font/Subtype/Type1/BaseFont/Plain/FirstChar 32/LastChar 126/Widths[{'600 ' * 95}]"
        f"/Encoding<</Differences[65{letters}]>>>>/marks <</Type/Font/Subtype/Type1/BaseFont/ZapfDingbats>>"
    )
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    first_mark = 4 + 2 * len(pages)
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/Outlines 3 0 R{form}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]"
        f"/Rotate {rotate}/Resources<</Font<<{fonts}>>/XObject<<{drawn}>>>>>>",
        f"<</First {first_mark} 0 R>>" if bookmarks else "<<>>",
    ]
    for page in pages:
        content = "\n".join(page)
        objects.append(
            f"<</Type/Page/Parent 2 0 R/Annots[{notes}{widgets}]/Contents {len(objects) + 2} 0 R>>"
        )
        widgets = ""
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    for at, (title, page) in enumerate(bookmarks, 1):
        following = f"/Next {first_mark + at} 0 R" if at < len(bookmarks) else ""
        objects.append(f"<</Title({title})/Parent 3 0 R/Dest[{4 + 2 * page} 0 R/Fit]{following}>>")
    objects += fields
    objects += (
        f"<</Subtype/Form/BBox[0 0 612 792]/Length {len(each)}>>\nstream\n{each}\nendstream"
        for each in stamps
    )
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    key = "ab" * 32
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/O<{key}>/U<{key}>/P -4>>/ID[<00><00>]" if encrypted else ""
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{lock}>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode("cp1252")


def para(text, style="", bold=False, size=0):
    looks = ("<w:b/>" if bold else "") + (f'<w:sz w:val="{2 * size}"/>' if size else "")
    styled = f'<w:pPr><w:pStyle w:val="{style.replace(" ", "")}"/></w:pPr>' if style else ""
    return f"<w:p>{styled}<w:r><w:rPr>{looks}</w:rPr><w:t>{escape(text)}</w:t></w:r></w:p>"


def word_table(*rows):
    cells = ("".join(f"<w:tc>{para(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def part(tag, content):
    return f"<{tag} {_SPACES}>{content}</{tag}>"


def with_parts(data, owner, parts):
    """Adds parts, given as {id: (kind, name, content)}, to the Office file's part `owner`."""
    folder, _, name = owner.rpartition("/")
    links = "".join(
        f'<Relationship Id="{key}" Type="{SPACES["r"]}/{kind}" Target="{target}"/>'
        for key, (kind, target, _) in parts.items()
    )
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    file = io.BytesIO(data)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(
            f"{folder}/_rels/{name}.rels", f'<Relationships xmlns="{space}">{links}</Relationships>'
        )
        for _, target, content in parts.values():
            archive.writestr(f"{folder}/{target}", content)
    return file.getvalue()


def docx(*body, numbering="", styles=""):
    space = _SPACES
    styles += "".join(
        f'<w:style w:type="paragraph" w:styleId="{name.replace(" ", "")}"><w:name w:val="{name}"/></w:style>'
        for name in ("Title", "heading 1", "heading 2", "toc 1")
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f"<w:document {space}><w:body>{''.join(body)}</w:body></w:document>"
        )
        archive.writestr("word/styles.xml", f"<w:styles {space}>{styles}</w:styles>")
        archive.writestr("word/numbering.xml", f"<w:numbering {space}>{numbering}</w:numbering>")
    return file.getvalue()


def xlsx(adjust=lambda workbook: None, **sheets):
    workbook = Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    adjust(workbook)
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()
