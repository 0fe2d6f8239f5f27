//! LinkedIn's versioned API: it parses "little" text, cutting it where LinkedIn does, shortens
//! links, and keeps a member from reading.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use regex::Regex;

use crate::support::*;

pub const PAGE: &str = "urn:li:organization:2414183";
pub const MEMBER: &str = "urn:li:person:aB3-xY_z";
const TOKENS: [(&str, &str); 2] = [(PAGE, "FALSO-li-pagina"), (MEMBER, "FALSO-li-perfil")];
const RESERVED: &str = r"\|{}@[]()<>#*_~";
const VIDEO_PART: usize = 4 << 20;

#[derive(Default)]
pub struct LinkedIn {
    /// Posts and comments, oldest first.
    pub entries: Vec<Entry>,
    pub assets: BTreeMap<String, Asset>,
    /// LinkedIn does not document its guard against equal posts, so nothing may lean on it.
    pub refuses_duplicates: bool,
    /// How many more comments are refused because their post is too fresh.
    pub fresh_for: usize,
    /// Whether uploads end in `PROCESSING_FAILED`.
    pub spoils_uploads: bool,
    /// Where uploads are told to go, if not here.
    pub upload_origin: Option<String>,
    pub oldest_version: u32,
    as_member: bool,
    serial: u64,
}

#[derive(Clone, Default)]
pub struct Entry {
    pub id: String,
    pub author: String,
    /// As it was sent: markup in a post, plain text in a comment.
    pub sent: String,
    pub content: Value,
    /// The post that a comment is on.
    pub parent: Option<String>,
    pub created: Timestamp,
    pub is_edited: bool,
}

#[derive(Default)]
pub struct Asset {
    pub parts: BTreeMap<usize, Vec<u8>>,
    owner: String,
    /// How many more times it reads as processing; `None` until it is all here.
    checks_left: Option<u8>,
}

impl Asset {
    pub fn bytes(&self) -> Vec<u8> {
        self.parts.values().flatten().copied().collect()
    }
}

type Answer = Result<Response, Response>;

fn error(status: u16, code: &str, message: &str) -> Response {
    Response::json(status, json!({"status": status, "code": code, "message": message}))
}

fn require(holds: bool, status: u16, code: &str) -> Result<(), Response> {
    if holds { Ok(()) } else { Err(error(status, code, "The request failed validation")) }
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_null),
        Value::Object(fields) => fields.values().any(has_null),
        value => value.is_null(),
    }
}

/// What a reader sees of some markup, and how the API gives it back. Both end at a stray mark.
fn parse(markup: &str) -> (String, String) {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)\\.|#[0-9A-Za-zÀ-ÿ]+|.").unwrap());
    static LONG_LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"https://[!-~]{18,}[0-9A-Za-z/]").unwrap());
    let (mut shown, mut stored) = (String::new(), String::new());
    for token in TOKEN.find_iter(markup).map(|it| it.as_str()).take_while(|it| it.len() > 1 || !RESERVED.contains(it)) {
        shown += token.strip_prefix('\\').filter(|it| RESERVED.contains(it)).unwrap_or(token);
        stored += &token.strip_prefix('#').map_or(token.into(), |word| format!(r"{{hashtag|\#|{word}}}"));
    }
    (shown, LONG_LINK.replace_all(&stored, "https://lnkd.in/eK3xq9Zt").into())
}

fn files(content: &Value) -> Vec<&Value> {
    let images = content["multiImage"]["images"].as_array().into_iter().flatten();
    images.chain(content.get("media")).map(|file| &file["id"]).collect()
}

/// A page of `elements`. It is often shorter than asked for, and the link to the next says so.
fn paged(request: &Request, elements: Vec<Value>) -> Answer {
    let [start, count] = ["start", "count"].map(|name| request.query(name).map_or(0, |it| it.parse().unwrap()));
    require(count <= 100, 400, "INVALID_VALUE_FOR_FIELD")?;
    let next = (start + count < elements.len()).then(|| json!({"rel": "next", "href": "/rest/next"}));
    let page: Vec<_> = elements.into_iter().skip(start).take(count).filter(|it| it["commentary"] != "oculta").collect();
    Ok(Response::ok(
        json!({"elements": page, "paging": {"start": start, "count": count, "links": Vec::from_iter(next)}}),
    ))
}

impl LinkedIn {
    pub fn member() -> Self {
        Self { as_member: true, ..Self::default() }
    }

    pub fn account(author: &str, url: &str) -> Channel {
        let (_, token) = TOKENS.iter().find(|(owner, _)| *owner == author).unwrap();
        Channel::new("linkedin").set("url", url).set("autor", author).secret("token", *token)
    }

    /// A post that somebody made by hand on the page. One that says `oculta` takes a place in
    /// listings without showing in them.
    pub fn seed(&mut self, text: &str, created: Timestamp) -> String {
        self.store(Entry { author: PAGE.into(), sent: text.into(), created, ..Entry::default() })
    }

    fn store(&mut self, entry: Entry) -> String {
        self.serial += 1;
        let prefix = if entry.parent.is_some() { "" } else { "urn:li:share:" };
        let id = format!("{prefix}{}", 7_400_000_000_000_000_000 + self.serial);
        self.entries.push(Entry { id: id.clone(), ..entry });
        id
    }

    fn route(&mut self, request: &Request) -> Answer {
        let decoded: Vec<_> = request.segments().iter().map(|it| percent_decode_str(it).decode_utf8_lossy()).collect();
        let segments: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
        let user = TOKENS.iter().find(|(_, token)| request.bearer() == Some(token)).map(|(author, _)| *author);
        if let ("PUT", ["dms-uploads", urn, part]) = (request.method.as_str(), &segments[..]) {
            return self.receive(urn, part.parse().unwrap(), user, request);
        }
        let user = user.ok_or_else(|| self.refusal(401))?;
        if request.is("GET", "/v2/userinfo") {
            return Ok(Response::ok(json!({"sub": MEMBER.rsplit(':').next(), "name": "Ana Ruiz"})));
        }
        let is_older = segments.starts_with(&["v2", "socialActions"]);
        require(user == PAGE || !segments.starts_with(&["rest", "socialActions"]), 403, "ACCESS_DENIED")?;
        let version = request.header("linkedin-version").and_then(|it| it.parse::<u32>().ok());
        let version = if is_older { Some(self.oldest_version) } else { version };
        require(
            version.is_some() && request.header("x-restli-protocol-version") == Some("2.0.0"),
            400,
            "VERSION_MISSING",
        )?;
        require(version >= Some(self.oldest_version), 426, "NONEXISTENT_VERSION")?;
        require(!request.target().contains(':'), 400, "ILLEGAL_ARGUMENT")?;
        let body = request.json();
        require(request.body.is_empty() || !has_null(&body), 422, "INVALID_VALUE_FOR_FIELD")?;
        let may_read = request.method != "GET" || user == PAGE || segments.get(1) == Some(&"videos");
        require(may_read, 403, "ACCESS_DENIED")?;
        let verb = request.header("x-restli-method").map_or(request.method.clone(), Into::into);
        let action = request.query("action").unwrap_or(verb);
        match (action.as_str(), &segments[1..]) {
            ("initializeUpload", [kind]) => self.initialize(user, kind, &body["initializeUploadRequest"], request),
            ("finalizeUpload", ["videos"]) => {
                let finish = &body["finalizeUploadRequest"];
                let asset = self.asset(user, &finish["video"])?;
                let tags: Vec<_> = asset.parts.keys().map(|part| format!("etiqueta-{part}")).collect();
                require(finish["uploadedPartIds"] == json!(tags) && finish["uploadToken"] == "", 400, "INVALID_PARTS")?;
                asset.checks_left = Some(2);
                Ok(Response::empty(200))
            }
            ("GET", ["images" | "documents" | "videos", urn]) => {
                let spoilt = self.spoils_uploads;
                let asset = self.asset(user, &json!(urn))?;
                asset.checks_left = asset.checks_left.map(|left| left.saturating_sub(1));
                Ok(Response::ok(match asset.checks_left {
                    None => json!({"status": "WAITING_UPLOAD"}),
                    _ if spoilt => {
                        json!({"status": "PROCESSING_FAILED", "processingFailureReason": "CORRUPTED_ENTITY"})
                    }
                    Some(0) => json!({"status": "AVAILABLE"}),
                    Some(_) => json!({"status": "PROCESSING"}),
                }))
            }
            ("POST", ["posts"]) => self.post(user, &body, request.now),
            ("FINDER", ["posts"]) => {
                require(request.query("author").as_deref() == Some(user), 403, "ACCESS_DENIED")?;
                let posts = self.entries.iter().rev().filter(|it| it.parent.is_none() && it.author == user);
                paged(request, posts.map(Entry::read_back).collect())
            }
            ("POST" | "GET", ["socialActions", post, "comments"]) => self.comments(user, post, request),
            ("PARTIAL_UPDATE" | "DELETE", ["posts", id] | ["socialActions", _, "comments", id]) => {
                let is_post = segments[1] == "posts";
                require(is_post || request.query("actor").as_deref() == Some(user), 400, "MISSING_FIELD")?;
                let found = self.entries.iter_mut().find(|it| it.id == *id && it.author == user);
                require(found.is_some() || is_post && action == "DELETE", 404, "NOT_FOUND")?;
                if action == "DELETE" {
                    self.entries.retain(|it| it.id != *id && it.parent.as_deref() != Some(id));
                } else {
                    let text =
                        body.pointer(if is_post { "/patch/$set/commentary" } else { "/patch/message/$set/text" });
                    found.unwrap().sent = text.and_then(Value::as_str).unwrap().into();
                }
                Ok(Response::empty(204))
            }
            _ => Err(error(404, "RESOURCE_NOT_FOUND", "No virtual resource found")),
        }
    }

    fn initialize(&mut self, user: &str, kind: &str, start: &Value, request: &Request) -> Answer {
        require(start["owner"] == user, 403, "ACCESS_DENIED")?;
        let noun = kind.trim_end_matches('s');
        self.serial += 1;
        let urn = format!("urn:li:{noun}:D4E{}", self.serial);
        self.assets.insert(urn.clone(), Asset { owner: user.into(), ..Asset::default() });
        let address =
            |part| format!("{}/dms-uploads/{urn}/{part}?ut=1", self.upload_origin.as_ref().unwrap_or(&request.origin));
        if noun != "video" {
            return Ok(Response::ok(json!({"value": {noun: urn, "uploadUrl": address(0)}})));
        }
        let size = start["fileSizeBytes"].as_u64().unwrap() as usize;
        let range = |first: usize| json!({"uploadUrl": address(first), "firstByte": first, "lastByte": size.min(first + VIDEO_PART) - 1});
        let parts: Vec<_> = (0..size).step_by(VIDEO_PART).map(range).collect();
        Ok(Response::ok(json!({"value": {"video": urn, "uploadToken": "", "uploadInstructions": parts}})))
    }

    fn receive(&mut self, urn: &str, part: usize, user: Option<&str>, request: &Request) -> Answer {
        let asset = self.assets.get_mut(urn).ok_or(Response::empty(404))?;
        if urn.contains("video") {
            require(request.header("authorization").is_none(), 401, "UNEXPECTED_TOKEN")?;
            require(request.header("content-type") == Some("application/octet-stream"), 415, "MEDIA_TYPE")?;
        } else {
            require(user == Some(&asset.owner), 401, "EMPTY_ACCESS_TOKEN")?;
            // A member cannot ask, so theirs are ready at once.
            asset.checks_left = Some(u8::from(user == Some(PAGE)));
        }
        asset.parts.insert(part, request.body.to_vec());
        Ok(Response::empty(201).header("etag", format!("etiqueta-{part}")))
    }

    fn asset(&mut self, user: &str, urn: &Value) -> Result<&mut Asset, Response> {
        let asset = self.assets.get_mut(urn.as_str().unwrap_or_default()).filter(|it| it.owner == user);
        asset.ok_or_else(|| error(400, "INVALID_URN_ID", "No such asset"))
    }

    fn post(&mut self, user: &str, body: &Value, created: Timestamp) -> Answer {
        require(body["author"] == user, 403, "ACCESS_DENIED")?;
        let is_public = body["visibility"] == "PUBLIC" && body["distribution"]["feedDistribution"] == "MAIN_FEED";
        require(
            is_public && body["lifecycleState"] == "PUBLISHED" && body["commentary"].is_string(),
            400,
            "MISSING_FIELD",
        )?;
        let (sent, content) = (body["commentary"].as_str().unwrap(), &body["content"]);
        let fits = sent.encode_utf16().count() <= 4_000 && parse(sent).0.encode_utf16().count() <= 3_000;
        require(fits, 400, "FIELD_LENGTH_TOO_LONG")?;
        require(content.as_object().is_none_or(|it| it.len() == 1), 400, "INVALID_VALUE_FOR_FIELD")?;
        require(
            content["multiImage"].is_null() || (2..=20).contains(&files(content).len()),
            400,
            "INVALID_VALUE_FOR_FIELD",
        )?;
        let document = content.get("media").filter(|it| it["id"].as_str().unwrap().contains("document"));
        require(content.get("article").or(document).is_none_or(|it| it["title"].is_string()), 400, "MISSING_FIELD")?;
        for urn in files(content).into_iter().chain(content["article"].get("thumbnail")) {
            require(self.asset(user, urn)?.checks_left == Some(0), 400, "MEDIA_ASSET_WAITING_UPLOAD")?;
        }
        if let Some(twin) =
            self.entries.iter().find(|it| self.refuses_duplicates && it.author == user && it.sent == sent)
        {
            let details = json!({"inputErrors": [{"code": "DUPLICATE_POST"}]});
            let message = format!("Content is a duplicate of {}", twin.id);
            return Err(Response::json(422, json!({"status": 422, "message": message, "errorDetails": details})));
        }
        let entry =
            Entry { author: user.into(), sent: sent.into(), content: content.clone(), created, ..Entry::default() };
        Ok(Response::empty(201).header("x-restli-id", self.store(entry)))
    }

    fn comments(&mut self, user: &str, post: &str, request: &Request) -> Answer {
        let too_fresh = self.fresh_for > 0;
        self.fresh_for = self.fresh_for.saturating_sub(1);
        if too_fresh || self.entries.iter().all(|it| it.id != post) {
            return Err(Response::json(404, json!({"status": 404, "message": "Unable to obtain activity for urn"})));
        }
        if request.method == "GET" {
            let comments = self.entries.iter().filter(|it| it.parent.as_deref() == Some(post));
            return paged(request, comments.map(Entry::read_back).collect());
        }
        let body = request.json();
        let text = body["message"]["text"].as_str().filter(|_| body["actor"] == user && body["object"] == post);
        let sent = text.ok_or_else(|| error(400, "MISSING_FIELD", "actor, object and message are required"))?.into();
        let (author, parent) = (user.into(), Some(post.into()));
        let id = self.store(Entry { author, sent, parent, created: request.now, ..Entry::default() });
        Ok(Response::json(201, self.entries.last().unwrap().read_back()).header("x-restli-id", id))
    }
}

impl Entry {
    fn read_back(&self) -> Value {
        let time = self.created.as_millisecond();
        match self.parent {
            Some(_) => {
                json!({"id": self.id, "actor": self.author, "message": {"text": self.sent}, "created": {"time": time}})
            }
            None => json!({
                "id": self.id, "commentary": parse(&self.sent).1, "content": self.content,
                "createdAt": time, "lifecycleState": "PUBLISHED",
                "lifecycleStateInfo": {"isEditedByAuthor": self.is_edited},
            }),
        }
    }
}

impl Service for LinkedIn {
    fn handle(&mut self, request: &Request) -> Response {
        self.route(request).unwrap_or_else(|refusal| refusal)
    }

    fn publishes(&self, request: &Request) -> bool {
        request.method == "POST" && (request.path == "/rest/posts" || request.path.ends_with("/comments"))
    }

    fn refusal(&self, status: u16) -> Response {
        match status {
            401 => error(401, "EXPIRED_ACCESS_TOKEN", "The token used in the request has expired"),
            _ => error(status, "TOO_MANY_REQUESTS", "Resource level throttle limit reached"),
        }
    }
}

impl Fake for LinkedIn {
    fn channel(&self, url: &str) -> Channel {
        Self::account(if self.as_member { MEMBER } else { PAGE }, url)
    }

    fn manner(&self) -> Manner {
        if self.as_member { Manner::DUDOSO } else { Manner::SETTLED }
    }

    /// A member's has no images: each would add a pause of seconds to every case.
    fn richest(&self) -> Value {
        let cards = cards(if self.as_member { 0 } else { 2 });
        json!({"texto": "Llega el #Otoño (ya)", "cards": cards, "comentario": "Bases (PDF) #sorteo"})
    }

    fn live(&self) -> Vec<Post> {
        let post = |it: &Entry| {
            let text = if it.parent.is_some() { it.sent.clone() } else { parse(&it.sent).0 };
            Post { parent: it.parent.clone(), cards: files(&it.content).len(), ..Post::new(&it.id, text) }
        };
        self.entries.iter().map(post).collect()
    }
}
