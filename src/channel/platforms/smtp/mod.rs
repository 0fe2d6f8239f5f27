//! Mail through any SMTP server, with one transaction per recipient.
//!
//! SMTP has neither keys nor look-ups, so a reply lost after the final dot is a doubt for good.
//! Everything here serves to keep a doubt down to that moment and to one address.

mod connection;
mod message;
mod pool;
pub mod reply;
mod server;

use async_trait::async_trait;

use self::message::Composer;
use self::pool::Pool;
use self::server::Server;
use crate::channel::{
    Account, Call, Context, Fault, Pace, Platform, Post, Profile, Receipt, Recovery, Rules, Session, Setting,
    SettingKind, Settings, Shape, Step, newsletter,
};
use crate::mail::unsubscribe;
use crate::piece::Field;
use crate::problem::Findings;

const CONNECTIONS: usize = 4;
const MOST_CONNECTIONS: usize = 32;

const PROFILE: Profile = Profile {
    name: "smtp",
    title: "SMTP",
    guide: guide!("smtp"),
    settings: &[
        Setting::text(
            "url",
            "Servidor de correo: smtps://… (puerto 465) o smtp://… (587, con STARTTLS).",
            "smtps://smtp.example.com",
        ),
        newsletter::SENDER,
        Setting::text("usuario", "Usuario del servidor; suele ser la dirección.", "hola@example.com").optional(),
        Setting::secret("password", "Contraseña de ese usuario, o una contraseña de aplicación.").optional(),
        Setting::text("baja", unsubscribe::HELP, unsubscribe::EXAMPLE).optional(),
        Setting::new("conexiones", SettingKind::Number, "Cuántas conexiones se usan a la vez.", "4").optional(),
        Pace::SETTING,
    ],
    real_server: Some("Mailpit, smtp-sink"),
    ..Profile::DEFAULT
};

pub struct Smtp;

impl Platform for Smtp {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn check_settings(&self, settings: &Settings, found: &mut Findings) {
        let mut refuse = |key, message: &str, fix: &str| found.problem(settings.place(key), message, fix);
        if let Some(Err(cause)) = settings.get("url").map(server::Address::parse) {
            refuse(
                "url",
                &format!("«url» {cause}"),
                "Escríbela como smtps://smtp.example.com o smtp://smtp.example.com:587.",
            );
        }
        if settings.has("usuario") != settings.has("password") {
            refuse("usuario", "«usuario» y «password» van juntos", "Añade el que falta, o quita los dos.");
        }
        if settings.number("conexiones").is_some_and(|it| it > MOST_CONNECTIONS) {
            refuse("conexiones", &format!("«conexiones» pasa de {MOST_CONNECTIONS}"), "Escribe un número menor.");
        }
        newsletter::check_sender(settings, found);
        newsletter::check_delivery(settings, found);
    }

    fn rules(&self, _settings: &Settings, _shape: Shape) -> Rules {
        Rules { required: &[Field::Subject, Field::Audience], ..newsletter::ADDRESSED }
    }

    fn check(&self, settings: &Settings, post: &Post, found: &mut Findings) {
        newsletter::check_unsubscribe(settings, post, found);
    }

    fn steps(&self, _settings: &Settings, post: &Post) -> Vec<Step> {
        Step::mailing(post, Recovery::NONE)
    }

    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault> {
        let sender = newsletter::sender(settings)?;
        Ok(Box::new(Mailer {
            account: settings.get("usuario").unwrap_or(&sender.address).to_owned(),
            pool: Pool::new(Server::new(settings, context.wait)?),
            composer: Composer::new(sender, settings.get("baja")),
            lanes: settings.number("conexiones").unwrap_or(CONNECTIONS),
            pace: settings.get("ritmo").and_then(Pace::parse),
        }))
    }
}

struct Mailer {
    account: String,
    pool: Pool,
    composer: Composer,
    lanes: usize,
    pace: Option<Pace>,
}

#[async_trait]
impl Session for Mailer {
    fn lanes(&self) -> usize {
        self.lanes
    }

    async fn open(&self) -> Result<(), Fault> {
        if let Some(pace) = &self.pace {
            pace.wait().await;
        }
        self.pool.reserve().await
    }

    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        let message = self.composer.compose(call)?;
        let reply = self.pool.send(&message).await?;
        // The reply usually holds the id under which the server's logs have the mail.
        Ok(Receipt::new(message.id).data(reply.to_string().into()))
    }

    async fn account(&self) -> Result<Account, Fault> {
        self.pool.reserve().await?;
        let note = "que el servidor acepte el remitente solo se sabe al enviar: usa «--prueba»";
        Ok(Account { note: Some(note.into()), ..Account::named(&self.account) })
    }

    async fn close(&self) {
        self.pool.close().await;
    }
}
