"""Each built-in layout reads a small invented export in the shape that its maker writes."""

import csv
import json
from pathlib import Path
from typing import NamedTuple

import openpyxl
import pytest
import yaml

import pipelines
from pipelines import read_corpus

PLUM, FERRY = "The plum tree flowered early", "Missed the ferry by one minute"
THEIRS, BIO = "Bread is in the oven", "Wades a lot"
PLAIN = "Tea &amp; toast <3"


class Case(NamedTuple):
    layout: str
    ending: str
    content: object
    # Author id -> (posts, name, bio). The last two may be left off where they are empty.
    authors: dict[str, tuple]
    options: dict[str, str] | None = None


def write(path: Path, content) -> Path:
    if path.suffix == ".json":
        path.write_text(json.dumps(content, indent=1))
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(line) + "\n" for line in content))
    else:
        rows = [row.split(",") if isinstance(row, str) else row for row in content]
        if path.suffix == ".xlsx":
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(path)
        else:
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
    return path


def youtube(id, channel, text):
    author = {"authorDisplayName": "@heron", "authorChannelId": {"value": channel}}
    return {"id": id, "snippet": {**author, "textDisplay": f"<b>{text}</b>", "textOriginal": text}}


def v1(id, text, **more):
    user = {"id": 11, "id_str": "11", "name": "Heron", "screen_name": "heron", "description": BIO}
    return {"id": id, "id_str": str(id), "text": text, "user": user, **more}


def v2(id, text, kind=None, **more):
    referenced = {"referenced_tweets": [{"type": kind, "id": "800"}]} if kind else {}
    return {"id": id, "author_id": "11", "text": text, **referenced, **more}


def view(uri, who, text):
    author = {"did": f"did:plc:{who}", "handle": f"{who}.example", "displayName": who.title()}
    return {"uri": uri, "author": author, "record": {"$type": "app.bsky.feed.post", "text": text, "langs": ["en"]}}


def event(collection, operation="create", **record):
    commit = {"operation": operation, "collection": f"app.bsky.feed.{collection}", "rkey": "k1", "record": record}
    return {"did": "did:plc:heron", "time_us": 1, "kind": "commit", "commit": commit}


def status(id, content, **more):
    account = {"id": "71", "acct": "heron", "display_name": "Heron", "note": f"<p>{BIO}</p>"}
    return {"id": id, "spoiler_text": "", "content": content, "reblog": None, "account": account, **more}


def reddit(id, author="heron", **more):
    return {"id": id, "author": author, "subreddit": "gardening", "created_utc": 1700000000, **more}


def listing(*things):
    return {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": thing} for thing in things]}}


def telegram(id, text, **more):
    return {"id": id, "type": "message", "from": "Heron", "from_id": "user1", "text": text, **more}


def discord(id, content, type="Default", who="71", bot=False):
    author = {"id": who, "name": "heron", "discriminator": "0000", "nickname": "Heron", "isBot": bot}
    return {"id": id, "type": type, "timestampEdited": None, "isPinned": False, "content": content, "author": author}


def captured(*items):
    return [{"id": at, "item_id": str(at), "source_platform": "a.example", "data": it} for at, it in enumerate(items)]


def graphql(id, text, note=None, **more):
    user = {"result": {"rest_id": "11", "legacy": {"name": "Heron", "description": BIO}}}
    long = {"note_tweet": {"note_tweet_results": {"result": {"text": note}}}} if note else {}
    legacy = {"full_text": text, "user_id_str": "11", **more}
    return {"rest_id": id, "core": {"user_results": user}, "legacy": legacy, **long}


V2_USER = {"id": "11", "username": "heron", "name": "Heron", "description": BIO}
V2_INCLUDES = {"users": [V2_USER], "tweets": [{"id": "800", "author_id": "99", "text": THEIRS}]}
V2_TWEETS = [v2("1", "The plum…", note_tweet={"text": PLUM}), v2("2", THEIRS, "retweeted"), v2("3", FERRY, "quoted")]
TWEETER = {"11": ([PLUM, FERRY], "Heron", BIO)}
THREAD = {
    "id": "c1",
    "snippet": {"topLevelComment": youtube("c1", "UCa", PLUM)},
    "replies": {"comments": [youtube("c1.r1", "UCb", FERRY)]},
}
COMMENTERS = {"UCa": ([PLUM], "@heron"), "UCb": ([FERRY], "@heron")}
CHAT = [
    {"id": 1, "type": "service", "actor": "Otter", "actor_id": "user2", "action": "create_group", "text": ""},
    telegram(2, [{"type": "blockquote", "text": THEIRS}, "Tea &amp; ", {"type": "bold", "text": "toast"}, " <3"]),
    telegram(3, THEIRS, forwarded_from="Some Channel"),
]
QUALTRICS = [
    "StartDate,Status,ResponseId,UserLanguage,Q1",
    "Start Date,Response Type,Response ID,User Language,Describe your week.",
    [json.dumps({"ImportId": name}) for name in ("startDate", "status", "_recordId", "userLanguage", "QID1_TEXT")],
    f"2024-01-02 10:00:00,IP Address,R_a,EN,{PLUM}",
    "2024-01-02 09:00:00,Survey Preview,R_b,EN,testing",
    f"2024-01-02 11:00:00,0,R_c,EN,{FERRY}",
]
RESPONDENTS = {"R_a": ([PLUM],), "R_c": ([FERRY],)}

# fmt: off
CASES = [
    Case("minet-youtube", "csv", [
        "video_id,comment_id,author_name,author_channel_id,text,like_count,reply_count,parent_comment_id",
        f"v1,c1,@heron,UCa,{PLAIN},0,0,",
    ], {"UCa": ([PLAIN], "@heron")}),
    Case("youtube-data-tools", "csv", [
        "id,replyCount,likeCount,publishedAt,authorName,text,authorChannelId,isReply",
        f"c1,1,0,2024-01-02 10:00:00,@heron,<b>{PLUM}</b>,UCa,0",
        f"c2,,0,2024-01-02 11:00:00,@heron,{FERRY},UCb,1",
    ], COMMENTERS),
    Case("youtube-api", "json", {"kind": "youtube#commentThreadListResponse", "items": [THREAD]}, COMMENTERS),
    Case("youtube-api", "jsonl", [THREAD], COMMENTERS),
    Case("youtube-api", "json", {"items": [youtube("c1", "UCa", PLUM), youtube("c2", "UCb", FERRY)]}, COMMENTERS),
    Case("yt-dlp", "json", {"id": "v1", "title": THEIRS, "formats": [{"format_id": "18"}], "comments": [
        {"id": "c1", "parent": "root", "text": PLUM, "author_id": "UCa", "author": "@heron"},
        {"id": "c2", "parent": "c1", "text": FERRY, "author_id": "UCb", "author": "@heron"},
    ]}, COMMENTERS),
    Case("youtube-comment-downloader", "jsonl", [
        {"cid": "c1", "text": PLUM, "time": "1 day ago", "author": "@heron", "channel": "UCa", "votes": "0"},
        {"cid": "c2", "text": FERRY, "time": "1 day ago", "author": "@heron", "channel": "UCb", "votes": "2"},
    ], COMMENTERS),
    Case("minet-twitter", "csv", [
        "id,user_screen_name,text,user_id,user_name,user_description,retweeted_id,quoted_id",
        f"1,heron,{PLUM},11,Heron,{BIO},,",
        f"2,heron,RT @otter: {THEIRS},11,Heron,{BIO},800,",
        f"3,heron,{FERRY} « otter: {THEIRS} — https://x.example/otter/status/800 »,11,Heron,{BIO},,800",
    ], TWEETER),
    Case("x-v1", "jsonl", [
        v1(1, "The plum…", extended_tweet={"full_text": PLUM}),
        {"limit": {"track": 4}},
        v1(2, THEIRS, retweeted_status={"id_str": "800", "text": THEIRS}),
        v1(3, FERRY, quoted_status={"id_str": "800", "text": THEIRS}),
    ], TWEETER),
    Case("x-v1", "json", {"statuses": [v1(1, PLUM), v1(2, FERRY)], "search_metadata": {"count": 2}}, TWEETER),
    Case("x-v1", "csv", [
        "id,user_screen_name,text,tweet_type,user_id,user_description,user_name",
        f"1,heron,{PLUM},original,11,{BIO},Heron",
        f"2,heron,{THEIRS},retweet,11,{BIO},Heron",
        f"3,heron,{FERRY},quote,11,{BIO},Heron",
    ], TWEETER),
    Case("rtweet", "csv", [
        "user_id,status_id,screen_name,text,is_quote,is_retweet,name,description",
        f"x11,x1,heron,{PLUM},FALSE,FALSE,Heron,{BIO}",
        f"x11,x2,heron,{THEIRS},FALSE,TRUE,Heron,{BIO}",
    ], {"x11": ([PLUM], "Heron", BIO)}),
    Case("x-v2", "json", {"data": V2_TWEETS, "includes": V2_INCLUDES, "meta": {"result_count": 3}}, TWEETER),
    Case("x-v2", "jsonl", [{"data": V2_TWEETS[at:], "includes": V2_INCLUDES} for at in (0, 2)], TWEETER),
    Case("x-v2", "jsonl", [{"data": tweet, "includes": V2_INCLUDES} for tweet in V2_TWEETS], TWEETER),
    Case("x-v2", "jsonl", [{**tweet, "author": V2_USER} for tweet in V2_TWEETS], TWEETER),
    Case("twarc-csv", "csv", [
        "id,referenced_tweets.retweeted.id,author_id,text,author.id,author.name,author.description,__twarc.version",
        rf"1,,11,{PLUM}\n{FERRY},11,Heron,{BIO},2.14.0",
        f"2,800,11,{THEIRS},11,Heron,{BIO},2.14.0",
    ], {"11": ([f"{PLUM}\n{FERRY}"], "Heron", BIO)}),
    Case("x-v2-table", "csv", [
        "id,author_id,text,referenced_tweets",
        r"1,11,Saved in C:\notes,",
        f"2,11,{THEIRS},[<ReferencedTweet id=800 type=retweeted>]",
        ["3", "11", THEIRS, "[{'type': 'retweeted', 'id': '801'}]"],
    ], {"11": ([r"Saved in C:\notes"],)}),
    Case("twarc-csv-short", "csv", ["id,author_id,text", ["1", "11", json.dumps("Can’t")]], {"11": (["Can’t"],)}),
    Case("minet-bluesky", "csv", [
        "uri,user_did,user_handle,text,original_text,user_diplay_name,repost_by_user_did,repost_by_user_handle",
        f"at://1,did:plc:heron,heron.example,{PLUM} « @otter.example: {THEIRS} »,{PLUM},Heron,,",
        f"at://2,did:plc:heron,heron.example,« @otter.example: {THEIRS} »,,Heron,,",
        f"at://3,did:plc:otter,otter.example,{THEIRS},{THEIRS},Otter,did:plc:heron,heron.example",
    ], {"did:plc:heron": ([PLUM], "Heron")}),
    Case("bluesky-feed", "json", {"cursor": "c", "feed": [
        {"post": view("at://3", "otter", THEIRS), "reason": {"by": view("", "heron", "")["author"]}},
        {"post": view("at://1", "heron", PLUM), "reason": {"$type": "app.bsky.feed.defs#reasonPin"}},
        {"post": view("at://2", "heron", FERRY), "reply": {"parent": view("at://3", "otter", THEIRS)}},
    ]}, {"did:plc:heron": ([PLUM, FERRY], "Heron")}),
    Case("bluesky", "json", {"posts": [view("at://1", "heron", PLAIN)]}, {"did:plc:heron": ([PLAIN], "Heron")}),
    Case("bluesky", "json", [view("at://1", "heron", PLUM)], {"did:plc:heron": ([PLUM], "Heron")}),
    Case("bluesky-jetstream", "jsonl", [
        {"did": "did:plc:otter", "time_us": 1, "kind": "identity", "identity": {"handle": "otter.example"}},
        {**event("like", subject={"uri": "at://3"}), "did": "did:plc:otter"},
        event("post", text=PLUM), event("repost", subject={"uri": "at://3"}), event("post", "delete"),
    ], {"did:plc:heron": ([PLUM],)}),
    Case("mastodon", "json", [
        status("1", f'<p class="quote-inline">RE: <a href="https://a.example/9">a.example/9</a></p><p>{PLUM}</p>'),
        status("2", f"<p>{THEIRS}</p>", reblog={"id": "9", "content": f"<p>{THEIRS}</p>"}),
        status("3", f"<p>{FERRY}</p>", spoiler_text="Boats"),
    ], {"71": ([PLUM, f"Boats\n{FERRY}"], "Heron", BIO)}),
    Case("reddit", "jsonl", [
        reddit("c1", body=f"&gt; {THEIRS}\n\n**Tea** and *toast*, see [this](https://a.example/b_(c))"),
        reddit("c2", body="&gt;!It was the cobbler!&lt;, 2 * 3 * 4"),
        reddit("c3", "AutoModerator", body="Please read the rules"),
        reddit("s1", title=PLUM, selftext=FERRY),
        reddit("s2", title=FERRY, selftext="[removed]"),
        reddit("s3", title=THEIRS, selftext="", crosspost_parent="t3_s9"),
    ], {"heron": ([
        "Tea and toast, see this https://a.example/b_(c)", "It was the cobbler, 2 * 3 * 4", f"{PLUM}\n{FERRY}", FERRY,
    ],)}),
    Case("reddit", "json", [
        listing(reddit("s1", title=PLUM, selftext="")),
        listing(reddit("c1", "otter", body=FERRY, replies=listing(reddit("c2", "wren", body="Again?", replies="")))),
    ], {"heron": ([PLUM],), "otter": ([FERRY],), "wren": (["Again?"],)}),
    Case("reddit-submissions", "csv", ["id,author,title,selftext", f"s1,heron,{PLUM},"], {"heron": ([PLUM],)}),
    Case("reddit-comments", "csv", [
        "id,author,title,body,subreddit", f"c1,heron,{THEIRS},{PLUM},gardening", f"c2,,{THEIRS},{FERRY},gardening",
    ], {"heron": ([PLUM],)}),
    Case("redditextractor", "csv", [
        "url,author,date,score,upvotes,golds,comment,comment_id",
        ["u", "heron", "2024-01-02", 1, 1, 0, f"&gt;{THEIRS}\n\n{PLUM}", "1"],
        "u,AutoModerator,2024-01-02,1,1,0,Please read the rules,1_1",
    ], {"heron": ([PLUM],)}),
    Case("convokit-reddit", "jsonl", [
        {"id": "u1", "user": "heron", "root": "u0", "text": f"&gt; {THEIRS}\n\n{PLUM}", "meta": {"subreddit": "a"}},
    ], {"heron": ([PLUM],)}),
    Case("convokit", "jsonl", [
        {"id": "u1", "conversation_id": "u1", "text": PLUM, "speaker": "heron", "meta": {}, "reply-to": None},
    ], {"heron": ([PLUM],)}),
    Case("convokit", "csv", [
        "id,timestamp,text,speaker,reply_to,conversation_id,meta.side,vectors", f"u1,,{PLUM},heron,,u1,left,[]",
    ], {"heron": ([PLUM],)}),
    Case("telegram", "json", {"name": "Allotment", "id": 5, "messages": CHAT}, {"user1": ([PLAIN], "Heron")}),
    Case("telegram", "json", {
        "about": "An export", "contacts": {"list": [{"first_name": "Otter"}]},
        "chats": {"list": [{"id": 5, "messages": CHAT}, {"id": 6, "messages": [telegram(2, PLUM)]}]},
        "left_chats": {"list": [{"id": 7, "messages": [telegram(2, FERRY)]}]},
    }, {"user1": ([PLAIN, PLUM, FERRY], "Heron")}),
    Case("messenger", "json", {"participants": [{"name": "Heron"}, {"name": "Otter"}], "messages": [
        {"sender_name": "Heron", "timestamp_ms": 4, "content": "Café at ten".encode().decode("latin-1")},
        {"sender_name": "Heron", "timestamp_ms": 3, "content": "Heron sent an attachment."},
        {"sender_name": "Heron", "timestamp_ms": 2, "content": "Reacted ❤ to your message "},
        {"sender_name": "Heron", "timestamp_ms": 1, "content": "The call ended.", "call_duration": 60},
    ]}, {"Heron": (["Café at ten"], "Heron")}),
    Case("discord", "json", {"guild": {"id": "1"}, "channel": {"id": "2"}, "messages": [
        discord("1", "Joined the server.", "GuildMemberJoin"),
        discord("2", f"> {THEIRS}\n<@!72> **so** true <:leaf:99>", "Reply"),
        discord("3", "Welcome!", who="73", bot=True),
    ]}, {"71": (["@72 so true :leaf:"], "Heron")}),
    Case("discord-csv", "csv", [
        "AuthorID,Author,Date,Content,Attachments,Reactions",
        "71,heron,2024-01-02T10:00:00+00:00,Pinned a message.,,",
        f"71,heron,2024-01-02T11:00:00+00:00,{PLUM},,",
    ], {"71": ([PLUM], "heron")}),
    Case("zeeschuimer-instagram", "jsonl", captured(
        {"code": "a", "user": {"pk": "71", "username": "heron", "full_name": "Heron"}, "caption": {"text": PLUM}},
        {"code": "b", "user": {"pk": "71", "username": "heron", "full_name": "Heron"}, "caption": None},
        {"code": "c", "user": {"pk": "72", "username": "shop"}, "caption": {"text": "Buy"}, "product_type": "ad"},
    ), {"71": ([PLUM], "Heron")}),
    Case("zeeschuimer-tiktok", "jsonl", captured(
        {"id": "1", "desc": PLUM, "createTime": "1700000000", "author": "heron", "nickname": "Heron"},
        {"id": "2", "desc": FERRY, "createTime": 1700000001,
         "author": {"id": "71", "uniqueId": "heron", "nickname": "Heron", "signature": BIO}},
    ), {"heron": ([PLUM, FERRY], "Heron", BIO)}),
    Case("zeeschuimer-tiktok-comments", "jsonl", captured(
        {"id": "1", "cid": "1", "aweme_id": "9", "text": PLUM, "user": {"unique_id": "heron", "nickname": "Heron"}},
    ), {"heron": ([PLUM], "Heron")}),
    Case("zeeschuimer-x", "jsonl", captured(
        graphql("1", "The plum…", note=PLUM),
        graphql("2", THEIRS, retweeted_status_result={"result": {"rest_id": "800"}}),
        graphql("3", FERRY),
    ), TWEETER),
    Case("crowdtangle-facebook", "csv", [
        "Page Name,User Name,Facebook Id,Page Description,Comments,URL,Message,Link Text,Description",
        f"Heron,heron,1001,{BIO},14,https://a.example/1,{PLUM},{THEIRS},{THEIRS}",
    ], {"1001": ([PLUM], "Heron", BIO)}),
    Case("crowdtangle-facebook", "csv", [
        "Group Name,User Name,Facebook Id,Comments,Message", f"Allotment,,1002,2,{PLUM}",
    ], {"1002": ([PLUM], "Allotment")}),
    Case("crowdtangle-instagram", "csv", [
        "Account,User Name,Followers at Posting,Type,Likes,Comments,URL,Title,Description",
        f"Heron,heron,300,Photo,12,3,https://a.example/1,,{PLUM}",
    ], {"heron": ([PLUM], "Heron")}),
    Case("brandwatch", "csv", [
        "Report:,Mentions", "Brand:,Example", [],
        "Query Id,Title,Snippet,Url,Author,Full Name,Full Text,Thread Entry Type,Engagement Type",
        f"1,The plum,The plum…,https://a.example/1,heron,Heron,{PLUM},post,",
        f"2,The plum,The plum…,https://a.example/1,heron,Heron,{PLUM},post,",
        f"1,Bread,Bread…,https://a.example/2,heron,Heron,{THEIRS},share,RETWEET",
    ], {"heron": ([PLUM], "Heron")}),
    Case("qualtrics", "csv", QUALTRICS, RESPONDENTS, {"text_column": "Q1"}),
    Case("qualtrics", "xlsx", QUALTRICS[:2] + QUALTRICS[3:], RESPONDENTS, {"text_column": "Q1"}),
    Case("surveymonkey", "csv", [
        "Respondent ID,Collector ID,Start Date,Pets,,Describe your week.",
        ",,,Cat,Dog,Open-Ended Response",
        f"1001,5,01/02/2024 10:00:00 AM,,Dog,{PLUM}",
    ], {"1001": ([PLUM],)}, {"text_column": "Describe your week."}),
]
# fmt: on


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.layout}.{case.ending}")
def test_an_export_gives_its_authors_own_posts(tmp_path, case):
    corpus = read_corpus(write(tmp_path / f"export.{case.ending}", case.content), **case.options or {})
    found = {author.id: (list(author.posts), author.name or "", author.bio or "") for author in corpus}
    assert corpus.reading.layouts == [case.layout]
    assert found == {id: (*expected, "", "")[:3] for id, expected in case.authors.items()}


def test_every_layout_has_a_case_and_a_row_in_the_manual():
    package = Path(pipelines.__file__).parent
    names = set(yaml.safe_load((package / "corpus/layouts/layouts.yaml").read_text(encoding="utf-8")))
    manual = (package.parent / "docs/exports.md").read_text(encoding="utf-8")
    assert {case.layout for case in CASES} == names
    assert {name for name in names if f"`{name}`" not in manual} == set()


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
@pytest.mark.parametrize(
    "columns",
    [
        "id,author,text,date",
        "id,user_id,text,date,type",
        "author_id,text",
        "id,author,title,body",
        "id,speaker,text,conversation_id",
        "account,content,description",
        "respondent_id,start_date,text",
    ],
)
def test_a_hand_made_table_is_no_export(tmp_path, columns, ending):
    row = dict.fromkeys(columns.split(","), "heron") | {"gender": "female"}
    path = write(tmp_path / f"table.{ending}", [row] if ending == "jsonl" else [list(row), list(row.values())])
    corpus = read_corpus(path)
    assert [author.posts for author in corpus] == [("heron",)]
    assert corpus.reading.layouts == ["table"]
