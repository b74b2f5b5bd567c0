from tokviz.lessons.prose import plain


def test_a_joiner_stays_in_a_word_that_is_spelled_with_one_and_is_named_elsewhere():
    for word in ("می\u200cخواهم", "ශ්\u200dරී"):
        assert plain("{{ word }}", {"word": word}) == word
    assert plain("{{ word }}", {"word": "sk\u200cy"}) == "sk<U+200C>y"
