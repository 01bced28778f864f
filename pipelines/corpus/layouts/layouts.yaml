# The built-in layouts, tried in this order. docs/exports.md explains the keys.
#
# Names match whatever their punctuation, so `author.id` is also `author_id`. That makes the order matter: a layout
# stands before any other whose columns it also has. Each comment names what the layout was checked against.

# ---- YouTube

# medialab/minet, minet/youtube/types.py. It has all the columns of youtube-data-tools, but holds plain text.
minet-youtube:
  about: YouTube comments from minet
  recognise: [comment_id, author_name, author_channel_id, text, parent_comment_id]
  author: author_channel_id
  name: author_name
  text: text
  post_id: comment_id
  date: published_at
  markup: none

# bernorieder/YouTube-Data-Tools, mod_video_info.php, and youtube-data-tools-v2, src/ytdt/models.py.
youtube-data-tools:
  about: YouTube comments from YouTube Data Tools
  recognise: [authorName, authorChannelId, text]
  author: authorChannelId
  name: authorName
  text: text
  post_id: id
  date: publishedAt
  markup: html

# developers.google.com/youtube/v3/docs/comments and /commentThreads. The longer names are a flattened thread's.
youtube-api:
  about: comments or comment threads from the YouTube Data API
  rows: [items.snippet.topLevelComment, items.replies.comments, items, snippet.topLevelComment, replies.comments]
  recognise:
    - &youtube-author [snippet.authorChannelId.value, snippet.topLevelComment.snippet.authorChannelId.value]
    - &youtube-text
      - snippet.textOriginal
      - snippet.topLevelComment.snippet.textOriginal
      - snippet.textDisplay
      - snippet.topLevelComment.snippet.textDisplay
  author: *youtube-author
  name: [snippet.authorDisplayName, snippet.topLevelComment.snippet.authorDisplayName]
  text: *youtube-text
  post_id: id
  date: [snippet.publishedAt, snippet.topLevelComment.snippet.publishedAt]

# yt-dlp's description of `comments` in its InfoExtractor class. A comment has the three columns of x-v2 too.
yt-dlp:
  about: comments in an .info.json file from yt-dlp
  rows: [comments, entries.comments]
  recognise: [author, author_id, text, [parent, author_is_uploader, author_thumbnail]]
  author: author_id
  name: author
  text: text
  post_id: id
  date: timestamp
  markup: none

# egbertbouman/youtube-comment-downloader, youtube_comment_downloader/downloader.py.
youtube-comment-downloader:
  about: YouTube comments from youtube-comment-downloader
  rows: comments
  recognise: [cid, channel, author, text]
  author: channel
  name: author
  text: text
  post_id: cid
  date: time_parsed
  markup: none

# ---- X. Its own data dictionary was not opened: these follow the collectors' sources.

# medialab/twitwi, twitwi/constants.py and normalizers.py. A quoted tweet is written into the text, in guillemets.
minet-twitter:
  about: tweets from minet, twitwi or gazouilloire
  recognise: [user_screen_name, text, [retweeted_id, quoted_id, to_tweetid]]
  author: [user_id, user_screen_name]
  name: [user_name, user_screen_name]
  bio: user_description
  text: text
  post_id: id
  date: [timestamp_utc, local_time]
  lang: lang
  repost: {retweeted_id: '\d'}
  quotations: ['(?s)« @?\w+: .* — https?://\S+ »']

# DocNow/twarc, twarc/json2csv.py, and twitwi/normalizers.py. `tweet_type` is in twarc 1's CSV.
x-v1:
  about: tweets from the X API v1.1, its stream, or twarc 1
  rows: [statuses, results]
  recognise:
    - [user.id_str, user.screen_name]
    - &x-v1-text [extended_tweet.full_text, full_text, text]
  author: [user.id_str, user.id, user.screen_name]
  name: [user.name, user.screen_name]
  bio: user.description
  text: *x-v1-text
  post_id: [id_str, id]
  date: created_at
  lang: lang
  repost: {retweeted_status.id_str: '\d', retweeted_status.id: '\d', tweet_type: '^retweet$'}

# ropensci/rtweet before 1.0: R/save_as_csv.R, and its lists of columns `statuscols_` and `usercols_`.
rtweet:
  about: tweets from the R package rtweet
  recognise: [is_retweet, text, [user_id, screen_name], [status_id, is_quote]]
  author: [user_id, screen_name]
  name: [name, screen_name]
  bio: description
  text: text
  post_id: status_id
  date: created_at
  lang: lang

# DocNow/twarc, twarc/expansions.py, and tweepy/tweepy, tweepy/tweet.py.
x-v2:
  about: tweets from the X API v2 or twarc2
  format: json
  rows: data
  join: {items: includes.users, key: id, by: author_id, into: author}
  recognise: [id, [author_id, edit_history_tweet_ids], text]
  <<: &x-v2
    author: author_id
    if_no_author: The X API names a tweet's author only on request. Collect the tweets with expansions=author_id.
    name: [author.name, author.username]
    bio: author.description
    text: [note_tweet.text, text]
    post_id: id
    date: created_at
    lang: lang
    repost:
      # As JSON, as Python prints a dict, and as tweepy prints a ReferencedTweet.
      referenced_tweets: 'type["'']?\s*[:=]\s*["'']?retweeted'
      referenced_tweets.retweeted.id: '\d'
      retweeted_user_id: '\d'

# DocNow/twarc-csv, dataframe_converter.py. It gives a retweet the original's text, without `RT @`.
twarc-csv:
  about: tweets from twarc-csv
  format: table
  recognise: [author_id, text, [__twarc.version, __twarc.retrieved_at, referenced_tweets.retweeted.id]]
  <<: *x-v2
  escapes: true

# tweepy/tweepy, tweepy/tweet.py.
x-v2-table:
  about: tweets from the X API v2, flattened by tweepy or pandas
  format: table
  recognise:
    - [author_id, edit_history_tweet_ids]
    - text
    - [referenced_tweets, edit_history_tweet_ids, public_metrics, public_metrics.retweet_count, note_tweet.text]
  <<: *x-v2

# What is left of twarc-csv's file under --output-columns.
twarc-csv-short:
  about: tweets with a few of twarc-csv's columns
  format: table
  recognise: [id, author_id, text]
  <<: *x-v2
  escapes: true

# ---- Bluesky

# medialab/twitwi, twitwi/bluesky/types.py and normalizers.py. `text` has the quoted post appended, so it is never
# read. A repost's row is the original post with the reposter added. `user_diplay_name` is spelt so in the source.
minet-bluesky:
  about: Bluesky posts from minet
  recognise: [user_did, original_text]
  author: [repost_by_user_did, user_did]
  name: [repost_by_user_handle, user_display_name, user_diplay_name, user_handle]
  text: original_text
  post_id: uri
  date: [timestamp_utc, local_time]
  lang: user_langs
  repost: {repost_by_user_did: '^did:'}
  markup: none

# bluesky-social/atproto, lexicons/app/bsky/feed/defs.json. Only a repost's `reason` has `by`: a pinned post stays.
# The reposter's handle is a name so that the original author's name is never taken for theirs.
bluesky-feed:
  about: a Bluesky feed, as from getAuthorFeed
  rows: feed
  recognise: [post.author.did, post.record.text]
  author: [reason.by.did, post.author.did]
  name: [reason.by.displayName, reason.by.handle, post.author.displayName, post.author.handle]
  text: post.record.text
  post_id: post.uri
  date: post.record.createdAt
  lang: post.record.langs
  repost: {reason.by.did: '^did:'}
  markup: none

# The same lexicon's postView.
bluesky:
  about: Bluesky posts, as from searchPosts or getPosts
  rows: posts
  recognise: [author.did, record.text]
  author: author.did
  name: [author.displayName, author.handle]
  text: record.text
  post_id: uri
  date: record.createdAt
  lang: record.langs
  markup: none

# bluesky-social/jetstream, README.md. The README shows no post, so a post's keys are those of the postView's record.
bluesky-jetstream:
  about: events from Bluesky's Jetstream
  recognise: [did, time_us, [kind, commit.collection]]
  author: did
  text: commit.record.text
  post_id: commit.rkey
  date: commit.record.createdAt
  lang: commit.record.langs
  repost: {commit.collection: '^app\.bsky\.feed\.repost$'}
  notice:
    kind: '^(identity|account)$'
    commit.operation: '^delete$'
    commit.collection: '^app\.bsky\.(actor\.|graph\.|labeler\.|feed\.(like|generator|postgate|threadgate)$)'
  markup: none

# ---- Mastodon

# mastodon/documentation, content/en/entities/Status.md. `data` is where Zeeschuimer keeps Truth Social's statuses.
mastodon:
  about: statuses from Mastodon's API
  rows: [statuses, ancestors, descendants, data]
  recognise: [account.id, [account.acct, account.username], content]
  author: account.id
  name: [account.display_name, account.acct]
  bio: account.note
  title: spoiler_text
  text: content
  post_id: [uri, id]
  date: created_at
  lang: language
  repost: {reblog.id: '\d', reblog: '^\{'}
  markup: html

# ---- Reddit

# reddit-archive/reddit, r2/r2/lib/jsontemplates.py, and ArthurHeitmann/arctic_shift, file_content_explanations.md.
# Older records have no account id, so the author is the user name, which cannot change. Neither source shows
# `crosspost_parent` or the notices' wording.
reddit:
  about: Reddit comments and submissions, from a dump or the API
  format: json
  rows: [data.children.data, data]
  replies: replies.data.children.data
  recognise:
    - author
    - [body, selftext]
    - [selftext, subreddit, subreddit_id, link_id, created_utc, is_submitter, score]
  title: title
  <<: &reddit
    author: author
    text: [body, selftext]
    post_id: id
    date: [created_utc, created]
    repost: {crosspost_parent: '^t3_'}
    notice: {author: &reddit-bots '^AutoModerator$|-ModTeam$'}
    # Redact overwrites a post with random words and this line.
    placeholders: &reddit-placeholders
      - '^\[ ?Removed by Reddit .*\]$'
      - 'This post was mass deleted and anonymized with \[?Redact'
    # `>!` opens a spoiler, and `>.<` or `>:(` is an emoticon. Markdown shows the lines right under a quotation as part
    # of it. People type replies there too, so those lines are cut only where a paragraph of the author's follows.
    quotations: &reddit-quotations
      - '(?m)^ *> *[^\s!._:;<].*(?:\n *[^\s>*+#-].*)+\n\s*\n\b'
      - '(?m)^ *>(?:[^!._:;<\n].*|[._]+(?:[^._<>\n].*)?)?$'
    replace: &reddit-markdown
      '&#x200B;|\x{200B}': ''
      '&nbsp;': ' '
      '!\[(?:gif|img)\]\([^)\s]*\)': ''
      '\[https?://[^\]\s]*\]\((https?://[^)\s]*)\)': '\1'
      '\[([^\]\n]*)\]\(((?:https?://|/)(?:[^()\s]|\([^()\s]*\))*)\)': '\1 \2'
      '>!(.*?)!<': '\1'
      '\*{2,3}([^*\n]+)\*{2,3}': '\1'
      '(^|[\s(])\*([^\s*](?:[^*\n]*[^\s*\\])?)\*': '\1\2'
      '~~([^~\n]+)~~': '\1'
      '(?m)^#{1,6} +': ''
      '\\([*_~^#>\[\]()\\])': '\1'

# PRAW has no export: people save its attributes, which are the API's keys. A table may hold comments too.
reddit-submissions:
  about: a table of Reddit submissions, as from PRAW
  format: table
  recognise: [author, title, [selftext, upvote_ratio, is_self]]
  title: title
  <<: *reddit

# praw-dev/praw, praw/models/reddit/comment.py. A title here is the thread's, which someone else wrote.
reddit-comments:
  about: a table of Reddit comments, as from PRAW
  format: table
  recognise: [author, body, [subreddit, subreddit_id, link_id, created_utc, is_submitter, submission_id, score]]
  <<: *reddit

# The columns are those of saved tables, and were not checked against the package's own docs. A comment's id is only
# its place in the thread.
redditextractor:
  about: Reddit comments or threads from the R package RedditExtractoR
  format: table
  recognise: [author, upvotes, golds, [comment, text]]
  <<: *reddit
  title: title
  text: [comment, text]
  post_id: []
  date: [date, timestamp]

# ---- ConvoKit

# The corpora made from Reddit keep its Markdown. Their `meta` keys were not checked against ConvoKit's docs.
convokit-reddit:
  about: utterances from one of ConvoKit's Reddit corpora
  recognise: [[speaker, user], text, [meta.subreddit, meta.author_flair_text]]
  <<: &convokit
    author: [speaker, user]
    text: text
    post_id: id
    date: timestamp
  notice: {speaker: *reddit-bots, user: *reddit-bots}
  placeholders: *reddit-placeholders
  quotations: *reddit-quotations
  replace: *reddit-markdown

# CornellNLP/ConvoKit, docs/source/data_format.rst, and get_utterances_dataframe. The older names `user` and `root`
# are not in that page.
convokit:
  about: utterances from ConvoKit
  recognise: [[speaker, user], text, [reply_to, root, meta]]
  companions:
    utterances.jsonl: &convokit-files [index.json, corpus.json, conversations.json, speakers.json, users.json]
    utterances.json: *convokit-files
  <<: *convokit

# ---- Chats

# telegramdesktop/tdesktop, Telegram/SourceFiles/export/output/export_output_json.cpp.
telegram:
  about: messages from Telegram Desktop's JSON export
  rows: [messages, chats.list.messages, left_chats.list.messages]
  pieces: text
  nulls: {forwarded_from: Deleted Account}
  recognise: [type, text, [from_id, actor_id]]
  author: from_id
  name: from
  text: text
  post_id: id
  date: date
  repost: {forwarded_from: '.', forwarded_from_id: '.'}
  notice: {type: '^service$', via_bot: '^@'}
  markup: none

# Not checked against Meta's own docs. The keys follow public parsers of the download. The notices' wording, and the
# keys of the encrypted chats' download (`senderName`, `text`), have no source. There are no ids.
messenger:
  about: messages from a Messenger or Instagram download
  rows: messages
  recognise: [sender_name, [content, timestamp_ms, is_unsent]]
  author: sender_name
  name: sender_name
  text: [content, text]
  date: [timestamp_ms, timestamp]
  notice:
    type: '^(Call|Subscribe|Unsubscribe)$'
    call_duration: '^\d'
    is_unsent: '^true$'
    # Every deleted account has this one name.
    sender_name: '^(Facebook|Instagram) user$'
    # A notice of a group's doings starts with a name, whose first and last words have no small initial.
    content: "^(Liked a message|You are now connected on Messenger\\.?\
      |(.{1,60} )?reacted \\S{1,40} to your message ?\
      |.{1,60} sent an attachment\\.\
      |(?-i:[^\\sa-z]\\S+(( \\S+){0,3} [^\\sa-z]\\S*)? \
      ((added .{1,200} to|removed .{1,60} from|left|joined|created) the (group|chat|call|video (call|chat))\
      |named the group .{1,200}|(changed|removed) the (group (photo|name)|(chat )?theme)( to .{1,200})?\
      |(set|cleared) (the nickname for .{1,120}|(your|(his|her|their) own) nickname( to .{1,60})?)\
      |set the (emoji|quick reaction) to .{1,40}|(pinned|unpinned|unsent) a message\
      |started (an? (video |audio )?(call|chat)|sharing video)|missed (your|a) (video )?call( from .{1,60})?\
      |sent a (photo|video|link|sticker|GIF|voice message|live location)|waved (at|hello to) .{1,60}\
      |created a poll: .{1,200}|voted for .{1,200} in the poll(: .{1,200})?)\\.))$"
  markup: none

# Tyrrrz/DiscordChatExporter: JsonMessageWriter.cs and MessageKind.cs. A kind without a name there is a number.
discord:
  about: messages from DiscordChatExporter's JSON
  rows: messages
  recognise: [author.id, content, [timestampEdited, isPinned, author.isBot, author.discriminator]]
  author: author.id
  name: [author.nickname, author.name]
  text: content
  post_id: id
  date: timestamp
  repost: {forwardedMessage.timestamp: '.'}
  notice:
    type: '^(Recipient|Call|Channel|Guild|ThreadCreated|PollResult)|^([1-9]|1[0-8]|[2-9]\d)$'
    author.isBot: '^true$'
  <<: &discord
    markup: none
    quotations: ['(?ms)^>>> .*', '(?m)^> .*$']
    replace:
      '<@[!&]?(\d+)>': '@\1'
      '<#\d+>': '#channel'
      '<a?(:\w+:)\d+>': '\1'
      '<t:-?\d+(?::\w)?>': ''
      '\[([^\]\n]*)\]\(<?(https?://[^)>\s]*)>?\)': '\1 \2'
      '<(https?://[^>\s]+)>': '\1'
      '\*{2,3}([^*\n]+)\*{2,3}': '\1'
      '(^|[\s(])\*([^\s*](?:[^*\n]*[^\s*\\])?)\*': '\1\2'
      '~~([^~\n]+)~~': '\1'
      '\|\|([^|\n]+)\|\|': '\1'

# The same project's CsvMessageWriter.cs. Only their wording, from PlainTextMessageExtensions.cs, marks the notices.
discord-csv:
  about: messages from DiscordChatExporter's CSV
  recognise: [AuthorID, Author, Content, [Attachments, Reactions]]
  author: AuthorID
  name: Author
  text: Content
  date: Date
  notice:
    Content: "^((Joined the server|Pinned a message|Started a thread|Left the group|(Added|Removed) a recipient\
      |Added .{1,40} to the group|Removed .{1,40} from the group|Started a call that lasted [\\d,]+ minutes\
      |Changed the channel (icon|name))\\.|Changed the channel name: .*)$"
  <<: *discord

# ---- Zeeschuimer keeps each platform's own record under `data`. Checked against digitalmethodsinitiative/zeeschuimer,
# modules/, and the same makers' readers in digitalmethodsinitiative/4cat, datasources/.

# threads.js and search_instagram.py. Neither shows `reposted_post`.
zeeschuimer-instagram:
  about: Instagram or Threads posts from Zeeschuimer
  rows: data
  recognise: [caption.text, [user.pk, user.username, owner.username]]
  author: [user.pk, user.id, owner.pk, owner.id]
  name: [user.full_name, owner.full_name, user.username, owner.username]
  text: caption.text
  post_id: [code, id]
  date: taken_at
  repost: {text_post_app_info.share_info.reposted_post.pk: '\d'}
  notice: {product_type: '^ad$'}
  markup: none

# search_tiktok.py. A video taken from the page itself has its author's handle as `author`, so the handle is the id.
zeeschuimer-tiktok:
  about: TikTok videos' captions from Zeeschuimer
  rows: data
  recognise: [desc, createTime, [author.uniqueId, author]]
  author: [author.uniqueId, author]
  name: [author.nickname, nickname]
  bio: author.signature
  text: desc
  post_id: id
  date: createTime
  markup: none

# tiktok-comments.js. The handle is the id, as for the videos.
zeeschuimer-tiktok-comments:
  about: TikTok comments from Zeeschuimer
  rows: data
  recognise: [cid, aweme_id, text, user.unique_id]
  author: user.unique_id
  name: user.nickname
  text: text
  post_id: cid
  date: create_time
  lang: comment_language
  markup: none

# twitter.js and search_twitter.py. The paths of a long post and of the newer `core.name` follow other public parsers.
zeeschuimer-x:
  about: X posts from Zeeschuimer
  rows: data
  recognise: [legacy.full_text, [legacy.user_id_str, core.user_results.result.rest_id]]
  author: [legacy.user_id_str, core.user_results.result.rest_id]
  name: [core.user_results.result.core.name, core.user_results.result.legacy.name, user.name]
  bio: [core.user_results.result.legacy.description, user.description]
  text: [note_tweet.note_tweet_results.result.text, legacy.full_text]
  post_id: [rest_id, legacy.id_str]
  date: legacy.created_at
  lang: legacy.lang
  repost:
    legacy.retweeted_status_result.result.rest_id: '\d'
    legacy.retweeted_status_result.result.tweet.rest_id: '\d'

# ---- Monitoring services

# Not checked against CrowdTangle's own docs: the columns are those that 4CAT's importer reads. A group's export does
# not name the member who posted, so the group is the author.
crowdtangle-facebook:
  about: Facebook pages' or groups' posts from CrowdTangle
  recognise: [[Page Name, Group Name], [Facebook Id, Page Id], Message]
  author: [Facebook Id, Page Id]
  name: [Page Name, Group Name]
  bio: Page Description
  text: Message
  post_id: URL
  date: [Post Created, Created]

# As above.
crowdtangle-instagram:
  about: Instagram posts from CrowdTangle
  recognise: [Account, User Name, Description, [Followers at Posting, Post Created, Likes]]
  author: User Name
  name: Account
  text: Description
  post_id: URL
  date: [Post Created, Created]

# Not checked against Brandwatch's own docs: the columns follow public scripts that read its exports, which do not
# show `Full Name` or `X Repost of`. Only some platforms' rows have an author's id, so the handle is used for all.
brandwatch:
  about: mentions from Brandwatch
  rows: results
  recognise: [Author, [Full Text, Snippet], [Query Id, Query Name, Thread Entry Type]]
  author: Author
  name: Full Name
  text: [Full Text, Snippet]
  post_id: Url
  date: Date
  lang: Language
  repost:
    Thread Entry Type: '^share$'
    Engagement Type: '^(retweet|repost)$'
    Twitter Retweet of: '^http'
    X Repost of: '^http'
  # A forum's quoted line, and the quoted tweet that is written after the author's own words.
  quotations: ['(?m)^ *>+ (?:(?:[^\d\n].*)?$|.*\n)', '(?s)\bQT @\w+: .*']

# ---- Surveys

# The header rows: qualtrics.com/support, "Understanding Your Dataset". The codes of `Status` follow public analysis
# scripts. `UserLanguage` is the questionnaire's language and not the answer's, so it is not read.
qualtrics:
  about: survey responses from Qualtrics
  format: table
  recognise: [ResponseId, [StartDate, RecordedDate, UserLanguage, DistributionChannel]]
  header_rows: 2
  # In any language, the heading of a date has no digit.
  header_marks: {ResponseId: '^Response ?ID$|ImportId', StartDate: '^\D{6,}$'}
  header_sign: '^\{"ImportId"|^Response ID$'
  author: ResponseId
  date: [RecordedDate, StartDate]
  notice: {Status: 'Survey (Preview|Test)|Spam|^(1|2|8|9|12|17|40)$', DistributionChannel: '^(preview|test)$'}
  # A question that was seen, but not answered.
  placeholders: ['^-99$']

# Not checked against SurveyMonkey's own docs: the columns follow public scripts that read its exports.
surveymonkey:
  about: survey responses from SurveyMonkey
  format: table
  recognise: [Respondent ID, Collector ID]
  header_rows: 1
  header_marks: {Respondent ID: '^$'}
  # A question may have a column for each choice.
  wide_headers: true
  author: Respondent ID
  date: Start Date
