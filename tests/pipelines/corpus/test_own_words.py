"""An author's own words stay whole, and other people's go."""

import pandas as pd
import pytest

from pipelines import read_corpus
from tests.pipelines.corpus.test_layouts import FERRY, PLUM, THEIRS, telegram, write

REDDIT, BRANDWATCH = {"score": 1}, {"Query Id": 1}


def posts(source):
    return [post for author in read_corpus(source) for post in author.posts]


def chat(folder, name, texts):
    def garbled(text):
        return text.encode().decode("latin-1")

    messages = [{"sender_name": garbled(name), "timestamp_ms": 1, "content": garbled(text)} for text in texts]
    return write(folder / "message_1.json", {"messages": messages})


def test_text_encoded_twice_may_end_in_what_looks_like_a_space(tmp_path):
    texts = ["déjà là", "merci 😅", "bien 🤠", "у них"]
    [author] = read_corpus(chat(tmp_path, "Niccolò Donà", texts))
    assert (author.id, author.name, list(author.posts)) == ("Niccolò Donà", "Niccolò Donà", texts)
    assert [author.id for author in read_corpus(pd.DataFrame({"author": ["JOSÉ\xa0"], "text": PLUM}))] == ["JOSÉ"]


def test_messengers_notices_go_and_sentences_like_them_stay(tmp_path):
    notices = ["Zoë added Cy to the group.", "Zoë van Dijk left the group.", "You named the group Allotment."]
    own = ["I left the group.", "My mum sent a link.", "Zoë left the group. Pity"]
    assert posts(chat(tmp_path, "Zoë van Dijk", notices + own)) == own


def test_a_forward_from_a_deleted_account_is_a_repost(tmp_path):
    messages = [telegram(1, PLUM), telegram(2, THEIRS, forwarded_from=None)]
    assert posts(write(tmp_path / "result.json", {"messages": messages})) == [PLUM]


@pytest.mark.parametrize(
    ("columns", "text", "expected"),
    [
        (REDDIT, f">{THEIRS}\n{THEIRS}\n\n{PLUM}", PLUM),
        (REDDIT, f">{THEIRS}\n{PLUM}", PLUM),
        (REDDIT, f">{THEIRS}\n{PLUM}\n\n>{THEIRS}\n{FERRY}", f"{PLUM}\n\n\n{FERRY}"),
        (REDDIT, f">...{THEIRS}\n\n{PLUM}", PLUM),
        (REDDIT, ">.< oops\n>_> well\n>:( no", ">.< oops\n>_> well\n>:( no"),
        (REDDIT, "jam sky\n\n*This post was mass deleted and anonymized with [Redact](https://a.example)*", None),
        (BRANDWATCH, f"&gt; {THEIRS}\n\n{PLUM}", PLUM),
        (BRANDWATCH, f"{PLUM} QT @otter: {THEIRS}", PLUM),
        ({"retweet": True}, THEIRS, None),
        ({"is_retweet": 1}, THEIRS, None),
        ({"retweet": 1}, PLUM, PLUM),
        ({}, "if a<b and c>d then <i>x</i> <sad> &copy=1 &lt;3", "if a<b and c>d then x <sad> &copy=1 <3"),
        ({}, '<a href="x" download>one</a><br><img src=x>two', "one\ntwo"),
        ({}, "> 5 hours a day", "> 5 hours a day"),
        ({}, f"> 5 loaves\n{PLUM}", PLUM),
    ],
)
def test_what_is_left_of_a_post(columns, text, expected):
    row = {"author": "heron", "Full Text" if columns is BRANDWATCH else "body": text, **columns}
    assert posts(pd.DataFrame([row])) == ([expected] if expected else [])


def test_a_retweet_ends_with_its_line_only_where_a_row_is_a_whole_feed():
    texts = [f"RT @otter: {THEIRS}\n{PLUM}\n{FERRY}", f"{FERRY}\nRT @otter: {THEIRS}\n{PLUM}"]
    assert posts(pd.DataFrame({"author": ["a", "b"], "text": texts})) == [f"{PLUM}\n{FERRY}", f"{FERRY}\n{PLUM}"]
    assert posts(pd.DataFrame({"author": "a", "text": [texts[0], PLUM]})) == [PLUM]
