"""Telling languages apart by their function words, which also say nothing about a question's subject."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import filterfalse

ENGLISH = "english"

# Named as PyStemmer names them. Ties go to the earlier language.
_FUNCTION_WORDS = {
    ENGLISH: """
        a about again all also am an and another any anyone anything are as at be because been being both
        but by can cannot could d did didn do does doesn doing don each else for from get gets got had has
        have having he hello her here hers hey hi him his how i if in into is isn it its just know let
        like ll m many may me might mine more much must my need no not of ok okay on or other our ours
        please re really s shall she should so some someone something such t tell than thank thanks that
        the their them then there these they this those to too us ve very want was we were what when where
        whether which while who whom whose why will with would yes you your yours
    """,
    "german": """
        aber als auch auf aus bei bekomme bin bitte das dass dem den der des die diese du durch ein eine
        einem einen einer eines es für gibt habe haben hat ich im in ist kann können man mein meine meinen
        mich mir mit muss nach nicht oder sich sie sind um und viel viele vom von wann war warum was
        welche welchem welchen welcher welches wer werden wie wir wird wo wurde wurden zu zum zur
    """,
    "french": """
        à au aux avec ce ces cette combien comment d dans de des dois du elle en est et été être faire il
        j je l la le les leur ma mais mes mon ne nous où ou par pas peut peux plus pour pourquoi puis qu
        quand que quel quelle quelles quels qui se sont sur un une votre vous
    """,
    "spanish": """
        a al como cómo con cuál cuáles cuando cuándo cuánto cuántos de debo del dónde el en es esta está
        este fue hacer hay la las lo los más me mi mis no para pero por puede puedo que qué quién se son
        su sus también tengo tiene un una y
    """,
    "portuguese": """
        a ao as às com como da das de devo do dos e é ela em está eu foi isso mais meu minha na não no o
        onde os ou para pela pelo pode por posso quais qual quando quantos que quem são seu sua também tem
        tenho um uma você
    """,
    "italian": """
        a al alla anche che chi come con cosa da dei del della delle devo di dove e è essere gli ho i il
        in la le mia mio nel nella non per perché più posso può quale quali quando quanti questo si sono
        sul un una
    """,
    "dutch": """
        aan als bij dat de deze die dit een en er heb heeft het hoe hoeveel ik in is je kan kunnen maar
        met mijn moet naar niet om ook op te van voor waar waarom wanneer wat welke wie worden wordt zijn
    """,
    "swedish": """
        är att av de den det detta du eller en ett får för från har hur i inte jag kan många måste med min
        mitt när och också om på ska som till vad var varför vem vilka vilken
    """,
    "danish": """
        af at de den der det du efter eller en er et for fra har hvad hvem hvilke hvor hvordan hvorfor
        hvornår i ikke jeg kan med mig min mit når noget og også på skal som til være
    """,
    "norwegian": """
        å av de den det du eller en er et etter for fra har hva hvem hvilke hvor hvordan hvorfor i ikke
        jeg kan med meg min mitt må når noe og også på skal som til være
    """,
    "finnish": """
        ei että ja jos joka kanssa kuin kuinka kuka kun mikä miksi milloin minä minun missä miten mitä
        mutta myös ne ole olen oli on ovat se sekä tai tämä voi voin
    """,
    "polish": """
        ale co czy dla dlaczego do gdzie i ile jak jaki jakie jest kiedy która które kto lub mam mogę może
        mój na nie od oraz po przez są się to w z za że
    """,
    "czech": """
        a ale by co do jak jaké jaký je jsem jsou kde kdo kdy když kolik která které mám mohu můj na nebo
        není od po pro proč při se také to v ve z že
    """,
    "turkish": """
        ama ben benim bir bu çok da daha de değil en gibi hangi her için ile kaç kadar kim mi mı nasıl ne
        neden nedir nerede olan olarak sonra var ve veya
    """,
    "indonesian": """
        ada adalah akan anda apa apakah atau bagaimana berapa bisa dalam dan dapat dari dengan di harus
        ini itu juga kami kapan ke mana pada saya siapa tidak untuk yang
    """,
    "russian": """
        а без бы был была были было в во где для до его если есть же за и из или их к как какая какие
        каким каких какого какое какой когда кто ли мне могу можно мой на не но нужно о он она они от по
        почему при с сколько также то у чего чем что это я
    """,
    "greek": """
        από για δεν είναι ένα η θα και με μια μου μπορώ να ο οι που πώς σε στην στο τα την της τι το του
        των
    """,
    "arabic": """
        أن أو أين إلى التي الذي على عن في كان كم كيف لا لماذا ما ماذا متى مع من هذا هذه هل هو هي
    """,
    "hebrew": """
        אבל או איך איפה אם אני את גם הוא היא זה יש כל כמה לא למה מה מי מתי על עם של
    """,
    "hindi": """
        और कब कहाँ का कि किया की के कैसे को कौन क्या क्यों था नहीं पर मेरा में मैं यह लिए से है हैं
    """,
    "chinese": """
        的 了 是 在 和 有 我 你 他 这 那 吗 呢 什 么 怎 哪 谁 为 个 们 请 几 些 与 被 這 嗎
        麼 誰 什么 怎么 如何 多少 可以
    """,
    "japanese": """
        の は が を に で と も か す ま し て た い る な ど れ こ です ます した して どこ
        いつ から どう ください
    """,
    "korean": """
        이 가 은 는 을 를 에 의 로 도 고 다 요 까 나 니 습 합 하 에서 으로 니다 나요 무엇 언제
        어디
    """,
    "thai": """
        ที่ มี ไม่ ได้ ใน จะ ว่า ก็ นี้ ให้
    """,
}
FUNCTION_WORDS = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}

_LANGUAGES_OF = {
    word: [language for language, known in FUNCTION_WORDS.items() if word in known]
    for word in frozenset().union(*FUNCTION_WORDS.values())
}
SCRIPTS = {
    "russian": "\u0400-\u04ff",
    "greek": "\u0370-\u03ff",
    "arabic": "\u0600-\u06ff",
    "hebrew": "\u0590-\u05ff",
    "hindi": "\u0900-\u097f",
    "thai": "\u0e00-\u0e7f",
    "japanese": "\u3040-\u30ff",
    "korean": "\uac00-\ud7af",
    "chinese": "\u3400-\u9fff",
}
_SCRIPT = re.compile("|".join(f"(?P<{language}>[{letters}])" for language, letters in SCRIPTS.items()))


def language_of_script(word: str) -> str | None:
    found = None if word.isascii() else _SCRIPT.match(word)
    return found.lastgroup if found else None


def detect(words: Iterable[str]) -> str | None:
    """None where the words give too little away, as in a table or a two-word question."""
    distinct = set(words)
    scripts = Counter(filter(None, map(language_of_script, filterfalse(str.isascii, distinct))))
    if scripts.total() * 3 > len(distinct):
        # Japanese is written with Chinese characters too.
        if scripts["japanese"] * 4 > scripts["chinese"]:
            scripts["japanese"] += scripts.pop("chinese", 0)
        return max(SCRIPTS, key=scripts.__getitem__)
    votes = _votes(distinct)
    best = max(FUNCTION_WORDS, key=lambda language: votes.get(language, 0))
    # "de la" in a name must not outvote the language that most documents are in.
    return best if votes[best] >= (2 if best == ENGLISH else votes[ENGLISH] + 3) else None


def is_foreign(words: Collection[str], language: str) -> bool:
    """Whether they seem to be in another language. It takes less to tell that than to tell which."""
    votes = _votes(set(words))
    return (detect(words) or language) != language or max(votes.values(), default=0) > votes[language]


def _votes(words: set[str]) -> Counter[str]:
    return Counter([language for word in words for language in _LANGUAGES_OF.get(word, ())])
