//! Mailchimp: a campaign to one audience, through the Marketing API 3.0.

use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use reqwest::header::AUTHORIZATION;
use serde_json::{Value, json};

use crate::channel::draft::{self, Drafted, Drafts, Status};
use crate::channel::{
    Account, Call, Context, Fault, Platform, Post, Profile, Receipt, Rules, Session, Setting, Settings, Shape, Slot,
    Step, Verdict, newsletter,
};
use crate::mail::{Rendered, Sender};
use crate::net::{Http, Reply};
use crate::problem::Findings;
use crate::secret::Secret;
use crate::text::{code_points, percent_encode};

const LONGEST_SUBJECT: usize = 150;
/// A file stays until someone deletes it, which grows likelier with time.
const FILE_LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

const PROFILE: Profile = Profile {
    name: "mailchimp",
    title: "Mailchimp",
    guide: guide!("mailchimp"),
    settings: &[
        newsletter::SENDER,
        Setting::secret("token", "Clave de la API, entera: termina en algo como «-us19»."),
        Setting::text("lista", "ID de la audiencia.", "a1b2c3d4e5"),
        Setting::API_URL,
    ],
    // A call that timed out can go on running for 120 s.
    margin: Duration::from_secs(180),
    doubt: "reads the campaign's status",
    ..Profile::DEFAULT
};

pub struct Mailchimp;

impl Platform for Mailchimp {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn check_settings(&self, settings: &Settings, found: &mut Findings) {
        newsletter::check_sender(settings, found);
    }

    fn rules(&self, _settings: &Settings, _shape: Shape) -> Rules {
        newsletter::CAMPAIGN
    }

    fn check(&self, _settings: &Settings, post: &Post, found: &mut Findings) {
        newsletter::check_merge_tags(post, PROFILE.title, r"\*\|[^\n]*?\|\*", found);
        let length = post.mailing.as_ref().map_or(0, |it| code_points(&it.letter.subject));
        if length > LONGEST_SUBJECT {
            let message = format!("«asunto» tiene {length} caracteres y el máximo es {LONGEST_SUBJECT}");
            found.problem(&post.place, message, "Acórtalo.");
        }
    }

    fn steps(&self, _settings: &Settings, post: &Post) -> Vec<Step> {
        draft::steps(post, post.slots(0).map(|slot| Step::upload(post, slot, FILE_LIFETIME)))
    }

    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault> {
        let token = settings.secret("token");
        let home = home(token.expose()).or_else(|| settings.has("url").then(String::new));
        let home = home.ok_or_else(|| Fault::credential("token", "no termina en su centro de datos, como «-us19»"))?;
        let api = Api {
            http: context.http,
            base: settings.base_url(&home),
            authorization: token.basic("publicar"),
            sender: newsletter::sender(settings)?,
            list: settings.text("lista"),
        };
        Ok(Box::new(Drafted::new(api, settings, &["de", "lista"])))
    }
}

/// A key ends in the name of its data centre, which is part of the host.
fn home(token: &str) -> Option<String> {
    let (_, centre) = token.rsplit_once('-')?;
    let is_name = (3..=6).contains(&centre.len()) && centre.bytes().all(|it| it.is_ascii_alphanumeric());
    is_name.then(|| format!("https://{centre}.api.mailchimp.com"))
}

struct Api {
    http: Http,
    base: String,
    authorization: Secret,
    sender: Sender,
    list: String,
}

impl Api {
    async fn send(&self, method: Method, path: &str, body: Option<Value>) -> Result<Reply, Fault> {
        let request = self.http.request(method, format!("{}/3.0/{path}", self.base));
        let request = request.header(AUTHORIZATION, format!("Basic {}", self.authorization.expose()));
        Ok(self.http.send(body.iter().fold(request, |request, body| request.json(body))).await?)
    }

    async fn ask(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value, Fault> {
        read(&self.send(method, path, body).await?)
    }

    /// Why a campaign "is not ready to send": the refusal itself does not say.
    async fn explain(&self, id: &str, refusal: Fault) -> Fault {
        let list = self.ask(Method::GET, &campaign(id, "/send-checklist"), None).await.unwrap_or_default();
        let errors = list["items"].as_array().into_iter().flatten().filter(|item| item["type"] == "error");
        match errors.filter_map(|item| item["details"].as_str()).collect::<Vec<_>>().join(" ") {
            errors if errors.is_empty() => refusal,
            errors => Fault::refused(format!("Mailchimp no deja enviar la campaña ({})", Fault::excerpt(&errors))),
        }
    }
}

fn campaign(id: &str, rest: &str) -> String {
    format!("campaigns/{}{rest}", percent_encode(id))
}

fn render(call: &Call<'_>) -> Result<Rendered, Fault> {
    let images: Vec<String> = call.inputs.iter().filter_map(|input| input.url.clone()).collect();
    newsletter::campaign(call.post, &images, "*|UNSUB|*")
}

fn read(reply: &Reply) -> Result<Value, Fault> {
    let body = reply.json();
    if reply.is_success() {
        return Ok(body);
    }
    if reply.status == 403 && body.is_null() {
        return Err(Fault::new(Verdict::Retry(None), "Mailchimp pide esperar (HTTP 403)"));
    }
    let fields = body["errors"].as_array().into_iter().flatten().flat_map(|it| [&it["field"], &it["message"]]);
    let said: Vec<&str> = fields.chain([&body["detail"]]).filter_map(Value::as_str).collect();
    Err(Fault::from_status(reply, "token", &said.join(" ")))
}

#[async_trait]
impl Drafts for Api {
    async fn place(&self, call: &Call<'_>, slot: Slot) -> Result<Receipt, Fault> {
        let card = call.post.card(slot);
        let name = format!("publicar-{:.16}.{}", card.media.hash, card.media.kind.extension());
        let body = json!({"name": name, "file_data": BASE64_STANDARD.encode(newsletter::image_bytes(card)?)});
        let file = self.ask(Method::POST, "file-manager/files", Some(body)).await?;
        let url = draft::web_address(&file["full_size_url"]).ok_or_else(Fault::unreadable)?;
        Ok(Receipt::of(&file["id"])?.url(Some(url)))
    }

    async fn write(&self, call: &Call<'_>, over: Option<&str>) -> Result<Receipt, Fault> {
        let mut body = json!({
            "recipients": {"list_id": self.list},
            "settings": {
                "title": newsletter::campaign_name(call.post),
                "subject_line": render(call)?.subject,
                "from_name": self.sender.name.as_ref().unwrap_or(&call.post.brand),
                // Despite its name, this is the From address.
                "reply_to": self.sender.address,
            },
        });
        let written = match over {
            Some(id) => self.ask(Method::PATCH, &campaign(id, ""), Some(body)).await?,
            None => {
                body["type"] = "regular".into();
                self.ask(Method::POST, "campaigns", Some(body)).await?
            }
        };
        Ok(Receipt::of(&written["id"])?.url(draft::web_address(&written["long_archive_url"])))
    }

    async fn complete(&self, call: &Call<'_>, id: &str) -> Result<(), Fault> {
        let mail = render(call)?;
        let body = json!({"html": mail.html, "plain_text": mail.text});
        let content = self.ask(Method::PUT, &campaign(id, "/content"), Some(body)).await?;
        content.is_object().then_some(()).ok_or_else(Fault::unreadable)
    }

    async fn publish(&self, id: &str) -> Result<Option<String>, Fault> {
        let reply = self.send(Method::POST, &campaign(id, "/actions/send"), None).await?;
        match read(&reply) {
            Ok(_) => draft::no_content(&reply).map(|()| None),
            Err(refusal) if reply.status == 400 => Err(self.explain(id, refusal).await),
            Err(fault) => Err(fault),
        }
    }

    async fn status(&self, id: &str) -> Result<Status, Fault> {
        let reply = self.send(Method::GET, &campaign(id, "?fields=status,long_archive_url"), None).await?;
        if reply.is_not_found() {
            return Ok(Status::Gone);
        }
        let body = read(&reply)?;
        Status::read(&body["status"], &body["long_archive_url"], &["save"], &["schedule", "sending", "sent"])
    }

    async fn rehearse(&self, id: &str, address: &str) -> Result<(), Fault> {
        let body = json!({"test_emails": [address], "send_type": "html"});
        let reply = self.send(Method::POST, &campaign(id, "/actions/test"), Some(body)).await?;
        read(&reply).and_then(|_| draft::no_content(&reply))
    }

    async fn account(&self) -> Result<Account, Fault> {
        let reply = self.send(Method::GET, &format!("lists/{}?fields=name", percent_encode(&self.list)), None).await?;
        if reply.status == 404 {
            return Err(Fault::refused("la clave vale, pero la audiencia no existe. Revisa «lista»"));
        }
        read(&reply)?["name"].as_str().map(Account::named).ok_or_else(Fault::unreadable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_can_only_name_a_host_of_mailchimp() {
        assert_eq!(home("0123abcd-us19").as_deref(), Some("https://us19.api.mailchimp.com"));
        assert_eq!(["0123abcd", "0123-", "0123-a.b/"].map(home), [None, None, None]);
    }
}
