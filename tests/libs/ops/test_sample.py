from chambers_ops.demo.sample import MATTER, agreement
from tests.support.word_checks import audit_errors, paragraph_texts


def test_the_agreement_is_a_valid_word_file():
    assert audit_errors(agreement()) == []


def test_the_agreement_is_between_the_matters_participants():
    text = "\n".join(paragraph_texts(agreement()))
    assert [party["name"] in text for party in MATTER["participants"]] == [True, True]
