//! Brevo: an email campaign to one list. It takes no files, so cards are hosted in `almacen`.

use async_trait::async_trait;
use reqwest::Method;
use serde_json::{Value, json};

use crate::channel::draft::{self, Drafted, Drafts, Status};
use crate::channel::{
    Account, Call, Context, Fault, Platform, Post, Profile, Receipt, Rules, Session, Setting, SettingKind, Settings,
    Shape, Slot, Step, newsletter,
};
use crate::mail::Sender;
use crate::net::Reply;
use crate::problem::Findings;
use crate::secret::Secret;
use crate::text::percent_encode;

const PROFILE: Profile = Profile {
    name: "brevo",
    title: "Brevo",
    guide: guide!("brevo"),
    settings: &[
        newsletter::SENDER,
        // Only the key tells the account, to which campaign numbers belong.
        Setting::secret("token", "Clave de la API (empieza por «xkeysib-»), no la de SMTP.").locating(true),
        Setting::new("lista", SettingKind::Number, "Número de la lista de contactos.", "2"),
        Setting::API_URL,
    ],
    doubt: "reads the campaign's status",
    ..Profile::DEFAULT
};

pub struct Brevo;

impl Platform for Brevo {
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
        newsletter::check_merge_tags(post, PROFILE.title, r"\{[{%#]", found);
    }

    fn steps(&self, _settings: &Settings, post: &Post) -> Vec<Step> {
        draft::steps(post, newsletter::hosting(post))
    }

    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault> {
        let api = Api {
            context,
            base: settings.base_url("https://api.brevo.com"),
            token: settings.secret("token"),
            sender: newsletter::sender(settings)?,
            list: settings.number("lista").unwrap_or_default(),
        };
        Ok(Box::new(Drafted::new(api, settings, &["de", "lista"])))
    }
}

struct Api {
    context: Context,
    base: String,
    token: Secret,
    sender: Sender,
    list: usize,
}

impl Api {
    async fn send(&self, method: Method, path: &str, body: Option<Value>) -> Result<Reply, Fault> {
        let http = &self.context.http;
        let request = http.request(method, format!("{}/v3/{path}", self.base)).header("api-key", self.token.expose());
        Ok(http.send(body.iter().fold(request, |request, body| request.json(body))).await?)
    }

    async fn order(&self, method: Method, path: &str, body: Option<Value>) -> Result<(), Fault> {
        let reply = self.send(method, path, body).await?;
        read(&reply).and_then(|_| draft::no_content(&reply))
    }
}

fn campaign(id: &str, rest: &str) -> String {
    format!("emailCampaigns/{}{rest}", percent_encode(id))
}

fn read(reply: &Reply) -> Result<Value, Fault> {
    let body = reply.json();
    if reply.is_success() {
        return Ok(body);
    }
    let code = body["code"].as_str().unwrap_or_default();
    let said = Fault::excerpt(&format!("{code} {}", body["message"].as_str().unwrap_or_default()));
    let lists = |field: &str| body[field].as_array().is_some_and(|addresses| !addresses.is_empty());
    Err(match code {
        "campaign_sent" | "campaign_processing" | "duplicate_request" => {
            Fault::unknown(format!("Brevo dice que la campaña ya está en marcha ({said})"))
        }
        _ if ["unexistingEmails", "withoutListEmails", "blackListedEmails"].into_iter().any(lists) => Fault::refused(
            "Brevo solo envía pruebas a contactos que están en alguna lista y no se han dado de baja. Añade esa dirección",
        ),
        // It switches itself on after 30 days, and then refuses a good key from any new address.
        _ if reply.status == 401 && said.contains("IP address") => Fault::refused(format!(
            "Brevo no acepta la credencial desde esta dirección IP ({said}). Autorízala en Seguridad > IP autorizadas"
        )),
        _ => Fault::from_status(reply, "token", &said),
    })
}

#[async_trait]
impl Drafts for Api {
    async fn place(&self, call: &Call<'_>, slot: Slot) -> Result<Receipt, Fault> {
        self.context.store()?.host(call, slot).await
    }

    async fn write(&self, call: &Call<'_>, over: Option<&str>) -> Result<Receipt, Fault> {
        let mail = newsletter::campaign(call.post, &newsletter::hosted(call, &self.context)?, "{{ unsubscribe }}")?;
        // With `scheduledAt`, creating it would also send it.
        let body = json!({
            "name": newsletter::campaign_name(call.post),
            "sender": {"name": self.sender.name.as_ref().unwrap_or(&call.post.brand), "email": self.sender.address},
            "subject": mail.subject,
            "htmlContent": mail.html,
            "recipients": {"listIds": [self.list]},
        });
        match over {
            Some(id) => self.order(Method::PUT, &campaign(id, ""), Some(body)).await.map(|()| Receipt::new(id)),
            None => Receipt::of(&read(&self.send(Method::POST, "emailCampaigns", Some(body)).await?)?["id"]),
        }
    }

    async fn publish(&self, id: &str) -> Result<Option<String>, Fault> {
        self.order(Method::POST, &campaign(id, "/sendNow"), None).await.map(|()| None)
    }

    async fn status(&self, id: &str) -> Result<Status, Fault> {
        let reply = self.send(Method::GET, &campaign(id, "?excludeHtmlContent=true"), None).await?;
        if reply.is_not_found() {
            return Ok(Status::Gone);
        }
        let body = read(&reply)?;
        let live = ["queued", "in_process", "inProcess", "in_review", "sent"];
        Status::read(&body["status"], &body["shareLink"], &["draft"], &live)
    }

    async fn rehearse(&self, id: &str, address: &str) -> Result<(), Fault> {
        self.order(Method::POST, &campaign(id, "/sendTest"), Some(json!({"emailTo": [address]}))).await
    }

    async fn account(&self) -> Result<Account, Fault> {
        // A key can be limited to campaigns or to contacts.
        read(&self.send(Method::GET, "emailCampaigns?limit=1&excludeHtmlContent=true", None).await?)?;
        let reply = self.send(Method::GET, &format!("contacts/lists/{}", self.list), None).await?;
        if reply.status == 404 {
            return Err(Fault::refused("la clave vale, pero la lista no existe. Revisa «lista»"));
        }
        read(&reply)?["name"].as_str().map(Account::named).ok_or_else(Fault::unreadable)
    }
}
