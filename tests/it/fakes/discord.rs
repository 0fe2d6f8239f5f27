//! Discord with one channel, which has a bot and a webhook, and a model of its client's Markdown.

use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

use crate::support::*;

pub const TOKEN: &str = "FALSO.discord.bot-token";
pub const HOOK_TOKEN: &str = "FALSO-discord_hook-token";
pub const GUILD: &str = "810000000000000001";
pub const CHANNEL: &str = "820000000000000002";
const BOT: &str = "830000000000000003";
const HOOK: &str = "840000000000000004";
const PERSON: &str = "850000000000000005";
/// What [`rendered`] puts where the client would show something other than the text.
pub const MARKUP: char = '\u{fffc}';

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub id: u64,
    pub author: &'static str,
    pub content: String,
    pub edited: Option<Timestamp>,
    pub reply_to: Option<String>,
    /// Each file, with its description.
    pub files: Vec<(Part, Option<String>)>,
}

pub struct Discord {
    pub messages: Vec<Message>,
    /// Whether the channel is configured with the webhook.
    pub webhook: bool,
    /// Without it, the history is an empty list.
    pub can_read_history: bool,
    /// Empty it to let the window pass.
    pub nonces: Vec<(String, u64)>,
    pub sequence: u64,
}

impl Default for Discord {
    fn default() -> Self {
        let welcome = Message { id: 1 << 59, author: PERSON, content: "Hola".into(), ..Message::default() };
        Self { messages: vec![welcome], webhook: false, can_read_history: true, nonces: Vec::new(), sequence: 0 }
    }
}

pub fn error(status: u16, code: u32, message: &str) -> Response {
    Response::json(status, json!({"code": code, "message": message}))
}

fn invalid(field: &str, reason: &str) -> Response {
    let errors = json!({field: {"_errors": [{"code": "INVALID", "message": reason}]}});
    Response::json(400, json!({"code": 50_035, "message": "Invalid Form Body", "errors": errors}))
}

/// What a reader sees, and the links in it.
pub fn rendered(content: &str) -> (String, Vec<String>) {
    static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?m)\\(?<escaped>[^0-9A-Za-z\s])",
            r"|<(?<bracketed>[^: >]+:/[^ >]+)>",
            r#"|(?<link>(?:https?|steam)://[^\s<]+[^<.,:;"'\]\s])"#,
            r"|^ *(?:[#>-]|[0-9]+\. )|[*_~|`\[<]|@everyone|@here|:[a-z0-9+-]+:(?:[^/]|$)",
        ))
        .unwrap()
    });
    let mut links = Vec::new();
    let text = TOKENS.replace_all(content, |token: &regex::Captures<'_>| {
        if let Some(link) = token.name("link").map(|it| it.as_str()) {
            let closes_prose = link.len() - link.trim_end_matches(')').len() > link.matches('(').count();
            links.push(link[..link.len() - usize::from(closes_prose)].to_owned());
        }
        links.extend(token.name("bracketed").map(|it| it.as_str().to_owned()));
        let shown = ["escaped", "bracketed", "link"].into_iter().find_map(|name| token.name(name));
        shown.map_or(MARKUP.to_string(), |it| it.as_str().to_owned())
    });
    (text.into_owned(), links)
}

fn shown(message: &Message) -> Value {
    let files: Vec<_> = message.files.iter().map(|(file, _)| json!({"filename": file.file_name})).collect();
    let mut shown = json!({
        "id": message.id.to_string(), "channel_id": CHANNEL, "author": {"id": message.author},
        "content": message.content, "attachments": files, "edited_timestamp": message.edited,
    });
    if let Some(parent) = &message.reply_to {
        shown["message_reference"] = json!({"message_id": parent, "channel_id": CHANNEL});
    }
    shown
}

/// The payload, and its content as Discord keeps it.
fn payload(request: &Request) -> Result<(Value, String), Response> {
    let payload = request.param("payload_json").map_or(request.json(), |it| serde_json::from_str(&it).unwrap());
    assert_eq!(payload["allowed_mentions"], json!({"parse": []}), "a mention would notify people");
    let content = payload["content"].as_str().unwrap_or_default().trim().replace('\u{202e}', "");
    if content.chars().count() > 2_000 {
        return Err(invalid("content", "Must be 2000 or fewer in length."));
    }
    Ok((payload, content))
}

impl Discord {
    pub fn with_webhook() -> Self {
        Self { webhook: true, ..Self::default() }
    }

    /// Somebody else writes in the channel.
    pub fn chatter(&mut self, content: &str) {
        self.store(Message { author: PERSON, content: content.into(), ..Message::default() }, Timestamp::now());
    }

    /// What the bot and the webhook have posted.
    pub fn ours(&self) -> Vec<Message> {
        self.messages.iter().filter(|message| message.author != PERSON).cloned().collect()
    }

    fn store(&mut self, message: Message, now: Timestamp) -> u64 {
        self.sequence += 1;
        let id = ((now.as_millisecond() - 1_420_070_400_000) as u64) << 22 | self.sequence;
        self.messages.push(Message { id, ..message });
        self.messages.sort_by_key(|message| message.id);
        id
    }

    fn find(&mut self, id: &str) -> Result<&mut Message, Response> {
        let found = self.messages.iter_mut().find(|message| message.id.to_string() == id);
        found.ok_or_else(|| error(404, 10_008, "Unknown Message"))
    }

    fn create(&mut self, request: &Request, author: &'static str) -> Result<Response, Response> {
        let (payload, content) = payload(request)?;
        let nonce = payload["nonce"].as_str().filter(|_| author == BOT && payload["enforce_nonce"] == true);
        if nonce.is_some_and(|it| it.len() > 25) {
            return Err(invalid("nonce", "Must be 25 or fewer characters long."));
        }
        if let Some(&(_, id)) = self.nonces.iter().find(|(known, _)| Some(known.as_str()) == nonce) {
            return Ok(Response::ok(shown(self.find(&id.to_string())?)));
        }
        let mut files = Vec::new();
        for attachment in payload["attachments"].as_array().into_iter().flatten() {
            let file = request.part(&format!("files[{}]", attachment["id"].as_str().unwrap()));
            let file = file.ok_or_else(|| invalid("attachments", "Attachment data not found"))?;
            files.push((file.clone(), attachment["description"].as_str().map(Into::into)));
        }
        if request.body.len() > 25 << 20 || files.iter().any(|(file, _)| file.body.len() > 10 << 20) {
            return Err(error(413, 40_005, "Request entity too large"));
        }
        if content.is_empty() && files.is_empty() {
            return Err(error(400, 50_006, "Cannot send an empty message"));
        }
        let reply_to = payload["message_reference"]["message_id"].as_str().filter(|_| author == BOT);
        if reply_to.is_some_and(|parent| self.find(parent).is_err()) {
            return Err(invalid("message_reference", "Unknown message"));
        }
        let id = self.store(
            Message { id: 0, author, content, reply_to: reply_to.map(Into::into), files, edited: None },
            request.now,
        );
        self.nonces.extend(nonce.map(|nonce| (nonce.to_owned(), id)));
        if author == HOOK && request.query("wait").as_deref() != Some("true") {
            return Ok(Response::empty(204));
        }
        Ok(Response::ok(shown(self.find(&id.to_string())?)))
    }

    fn history(&self, request: &Request) -> Response {
        let number = |name| request.query(name).map(|it| it.parse::<u64>().unwrap());
        let limit = number("limit").unwrap_or(50) as usize;
        assert!(limit <= 100);
        let visible = self.messages.iter().filter(|_| self.can_read_history);
        let mut page: Vec<_> = match number("after") {
            Some(after) => visible.filter(|message| message.id > after).take(limit).collect(),
            None => visible.rev().take(limit).collect(),
        };
        page.sort_by_key(|message| std::cmp::Reverse(message.id));
        Response::ok(page.into_iter().map(shown).collect())
    }

    fn route(&mut self, request: &Request) -> Result<Response, Response> {
        let segments = request.segments();
        let is_bot = request.header("authorization") == Some(&format!("Bot {TOKEN}"));
        let (author, rest) = match segments.strip_prefix(&["api", "v10"]).expect("the API's version") {
            ["webhooks", HOOK, HOOK_TOKEN, rest @ ..] => (HOOK, rest),
            _ if !is_bot => return Err(self.refusal(401)),
            ["users", "@me"] => return Ok(Response::ok(json!({"id": BOT, "username": "estudio"}))),
            ["channels", CHANNEL, rest @ ..] => (BOT, rest),
            _ => return Err(error(404, 10_003, "Unknown Channel")),
        };
        match (request.method.as_str(), author, rest) {
            ("GET", _, []) => Ok(Response::ok(json!({"guild_id": GUILD, "name": "novedades"}))),
            ("GET", BOT, ["messages"]) => Ok(self.history(request)),
            ("POST", BOT, ["messages"]) | ("POST", HOOK, []) => self.create(request, author),
            ("PATCH", _, ["messages", id]) => {
                let message = self.find(id)?;
                message.content = payload(request)?.1;
                Ok(Response::ok(shown(message)))
            }
            ("DELETE", _, ["messages", id]) => {
                let id = self.find(id)?.id;
                self.messages.retain(|message| message.id != id);
                Ok(Response::empty(204))
            }
            _ => Err(error(405, 0, "405: Method Not Allowed")),
        }
    }
}

impl Service for Discord {
    fn handle(&mut self, request: &Request) -> Response {
        if !request.header("user-agent").is_some_and(|it| it.starts_with("DiscordBot (")) {
            return error(403, 40_333, "internal network error");
        }
        self.route(request).unwrap_or_else(|refusal| refusal)
    }

    fn publishes(&self, request: &Request) -> bool {
        request.method == "POST"
    }

    fn refusal(&self, status: u16) -> Response {
        let slow = json!({"message": "You are being rate limited.", "retry_after": 0.05, "global": false});
        match status {
            429 => Response::json(429, slow).header("retry-after", "1"),
            _ if self.webhook => error(status, 50_027, "Invalid Webhook Token"),
            _ => error(status, 0, "401: Unauthorized"),
        }
    }
}

impl Fake for Discord {
    fn channel(&self, url: &str) -> Channel {
        if self.webhook {
            let url = format!("{url}/api/webhooks/{HOOK}/{HOOK_TOKEN}");
            return Channel::new("discord").secret("url", url).hiding(HOOK_TOKEN);
        }
        Channel::new("discord").set("url", url).set("canal", CHANNEL).secret("token", TOKEN)
    }

    fn manner(&self) -> Manner {
        if self.webhook { Manner::DUDOSO } else { Manner::SETTLED }
    }

    fn richest(&self) -> Value {
        let mut variant = json!({"texto": "Primera parte", "cards": cards(2)});
        if !self.webhook {
            variant["hilo"] = json!([{"texto": "Segunda parte", "cards": cards(1)}, "Tercera parte"]);
        }
        variant
    }

    fn live(&self) -> Vec<Post> {
        let post = |it: Message| Post {
            parent: it.reply_to,
            cards: it.files.len(),
            ..Post::new(it.id, rendered(&it.content).0)
        };
        self.ours().into_iter().map(post).collect()
    }
}
