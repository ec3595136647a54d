import pytest

from personas.decoding import NotText, decode

WESTERN = "name: René\nsystem: Tu es un assistant très poli. Réponds en français : le “café” coûte 3 €.\n"


@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252"],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_way_of_saving_gives_the_same_text(encoding, newline):
    assert decode(WESTERN.replace("\n", newline).encode(encoding)) == WESTERN


@pytest.mark.parametrize(
    "text",
    [
        "é",
        "£5",
        "Não há ação à mão",
        "Öl für Bäume, süße Grüße",
        "¿Qué año es? Mañana te lo digo.",
        "10 m³",
        "",
    ],
)
def test_short_western_text_is_not_taken_for_another_alphabet(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Отпуск составляет двадцать пять дней в году. Заявление подают за две недели.\n", "cp1251"),
        ("年次有給休暇は二十五日です。申請は二週間前までに上司へ提出してください。\n", "cp932"),
        ("员工每年有二十五天的带薪年假，请提前两个星期向你的经理提出申请。\n", "gb18030"),
        (
            "Każdy może wziąć urlop. Wniosek należy złożyć, gdy są święta, i wysłać go do działu.\n",
            "cp1250",
        ),
        ("Dovolená činí dvacet pět dní. Žádost předejte vedoucímu včas.\n", "cp1250"),
        ("Yıllık izin yirmi beş gündür. Başvurunuzu yöneticinize iletin.\n", "cp1254"),
        ("Отпуск составляет двадцать пять дней.\n", "utf-16-le"),
        ("# 休暇\n年次有給休暇は二十五日です。\n", "utf-16-be"),
    ],
)
def test_other_alphabets_are_recognised(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f", bytes(range(256)) * 8]
)
def test_binary_is_refused(data):
    with pytest.raises(NotText):
        decode(data)
