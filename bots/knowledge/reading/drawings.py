"""What Word and Excel show outside paragraphs and cells: equations, shapes, SmartArt, charts and margins."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from bots.knowledge.reading.archives import SPACES, Package, find, string
from bots.knowledge.reading.blocks import Block, paragraph

PAGE_NUMBER = "\U000f0002"
"""Stands for a page's number or the count of pages, in a header or footer."""

_NUMBERING = re.compile(rf"(\b(page|seite|p\.) ?)?{PAGE_NUMBER}( ?(of|von|/) ?{PAGE_NUMBER})?", re.I)
_M = f"{{{SPACES['m']}}}"
# How each construct is typed on one line, from its named parts.
_TYPED = {
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "rad": "{deg}√{e}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
}


def margin_notes(texts: Iterable[str]) -> list[Block]:
    """Page headers and footers, each once and without page numbers."""
    cleaned = (_NUMBERING.sub("", " ".join(text.split())).strip(" |·•–-") for text in texts)
    return [paragraph(text) for text in dict.fromkeys(cleaned) if any(map(str.isalnum, text))]


def equation(node: Any) -> str:
    """On one line. Without its bars and brackets, 1/2 would read as 12."""
    name = node.tag.removeprefix(_M)
    if name == "t":
        return node.text or ""
    if name.endswith(("Pr", "}del")):
        return ""
    parts = [(child.tag.removeprefix(_M), equation(child)) for child in node]
    texts = [text for _, text in parts if text]
    if name in _TYPED:
        return _TYPED[name].format_map(defaultdict(str, {key: _grouped(text) for key, text in parts}))
    if name == "d":
        between = _sign(node, "sepChr", "|")
        return _sign(node, "begChr", "(") + between.join(texts) + _sign(node, "endChr", ")")
    if name == "nary":
        named = dict(parts)
        limits = (mark + _grouped(named[key]) for mark, key in (("_", "sub"), ("^", "sup")) if named.get(key))
        return f"{_sign(node, 'chr', '∫')}{''.join(limits)} {named.get('e', '')}"
    return {"func": " ", "mr": ", ", "m": "; ", "eqArr": "; ", "oMathPara": "; "}.get(name, "").join(texts)


def _sign(node: Any, name: str, default: str) -> str:
    return str(next(iter(find(node, f"*/m:{name}/@m:val")), default))


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\w.]*|\([^()]*\)", text) else f"({text})"


def drawing_html(package: Package, part: str, drawing: Any) -> str:
    """The words of the shapes, diagrams and charts in a drawing of that part."""
    html = [f"<p>{escape(text)}</p>" for text in _paragraphs(drawing)]
    for graphic in find(drawing, ".//a:graphicData"):
        kind = graphic.get("uri", "").rpartition("/")[2]
        if kind in ("diagram", "chart", "chartex"):
            source = package.xml(package.target(part, string(graphic, "*/@r:dm | */@r:id")))
            found = _diagram(source) if kind == "diagram" else _chart(source)
            html.append(found)
            if not found or kind == "chartex":
                package.unread.add("a diagram or chart")
    return "".join(html)


def _paragraphs(root: Any) -> Iterator[str]:
    for each in find(root, ".//a:p"):
        pieces = (
            equation(piece) if piece.tag.startswith(_M) else piece.text or " "
            for piece in find(each, ".//a:t | a:br | .//m:oMath")
        )
        if text := "".join(pieces).strip():
            yield text


def _diagram(model: Any) -> str:
    """A list, nested as the diagram's boxes are."""
    words = {point.get("modelId"): " ".join(_paragraphs(point)) for point in find(model, ".//dgm:pt")}
    below = defaultdict(list)
    links = find(model, ".//dgm:cxn[not(@type) or @type='parOf']")
    for link in sorted(links, key=lambda each: int(each.get("srcOrd", 0))):
        below[link.get("srcId")].append(link.get("destId"))

    def items(points: Iterable[str]) -> str:
        html = ""
        for point in points:
            if (text := words.pop(point, None)) is not None:
                inner = items(below[point])
                html += f"<li>{escape(text)}{inner and f'<ul>{inner}</ul>'}</li>" if text else inner
        return html

    children = {link.get("destId") for link in links}
    found = items(sorted(words, key=lambda point: point in children))
    return found and f"<ul>{found}</ul>"


def _chart(chart: Any) -> str:
    """Its titles, and each series with the values that were last saved."""
    lines = [*_paragraphs(chart), *find(chart, ".//c:title//c:v/text()")]
    for series in find(chart, ".//c:ser"):
        labels = {each.get("idx"): string(each, "c:v") for each in find(series, "(c:cat | c:xVal)//c:pt")}
        unit = "%" if "%" in string(series, "c:val//c:formatCode") else ""
        values = (
            f"{labels.get(each.get('idx'), '')} {_amount(string(each, 'c:v'), unit)}".strip()
            for each in find(series, "(c:val | c:yVal)//c:pt")
        )
        lines.append(": ".join(filter(None, (string(series, "c:tx//c:v"), "; ".join(values)))))
    return "".join(f"<p>{escape(line)}</p>" for line in lines if line)


def _amount(value: str, unit: str) -> str:
    try:
        return f"{float(value) * (100 if unit else 1):.12g}{unit}"
    except ValueError:
        return value
