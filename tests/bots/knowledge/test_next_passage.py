from bots.knowledge.passage import Passage
from bots.knowledge.search.index import SearchIndex


def test_a_quotation_does_not_run_on_into_another_document_of_the_same_name():
    ours, theirs = ["Do this:", "Run it."], ["Their secret."]
    passages = [
        Passage(document="uploads/notes.md", headings=(), text=text, position=position)
        for texts in (ours, theirs)
        for position, text in enumerate(texts)
    ]
    index = SearchIndex(passages)

    assert [index.after(row) for row in range(3)] == [passages[1], None, None]
