//! Why a step did not succeed, classified by what is known about its effect.

use std::time::Duration;

use crate::net::{NetError, Reply};
use crate::secret::scrub;

const LONGEST_DETAIL: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing was created, and asking again would not help.
    Refused,
    /// One recipient is refused for good; the others are not affected.
    Declined,
    /// Nothing was created, and it is worth asking again, after the wait if the server named one.
    Retry(Option<Duration>),
    /// Nothing was created because an upload or container that it names is spoilt or gone.
    Stale,
    /// It may have been created.
    Unknown,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub verdict: Verdict,
    /// Spanish, free of secrets, with the platform's own code and words where it gave them.
    message: String,
    /// The refusal is of the account, and says nothing about this step.
    pub is_credential: bool,
    /// See [`Fault::attested`].
    pub is_attested: bool,
}

impl Fault {
    pub fn new(verdict: Verdict, message: impl AsRef<str>) -> Self {
        let message = scrub(message.as_ref()).replace(char::is_control, " ");
        Self { verdict, message, is_credential: false, is_attested: false }
    }

    pub fn refused(message: impl AsRef<str>) -> Self {
        Self::new(Verdict::Refused, message)
    }

    pub fn unknown(message: impl AsRef<str>) -> Self {
        Self::new(Verdict::Unknown, message)
    }

    /// The platform says that it has the post, without naming it. A listing that lacks it is then
    /// only late, and never allows a resend.
    pub fn attested(message: impl AsRef<str>) -> Self {
        Self { is_attested: true, ..Self::unknown(message) }
    }

    /// A 2xx without what it should hold.
    pub fn unreadable() -> Self {
        Self::unknown("el servidor aceptó la petición, pero su respuesta no se entiende")
    }

    /// For a success that need say nothing. A page comes from something in between, and proves nothing.
    pub fn unless_from_api(reply: &Reply) -> Result<(), Self> {
        if reply.body.is_empty() || !reply.json().is_null() { Ok(()) } else { Err(Self::unreadable()) }
    }

    /// `verb` is what could not be done to `path`: `leer`, `escribir en`.
    pub fn disk(verb: &str, path: &std::path::Path, error: &std::io::Error) -> Self {
        Self::refused(format!("no se pudo {verb} {}: {}", crate::source::shown(path), crate::files::explain(error)))
    }

    /// A dead credential. `setting` is the one to renew.
    pub fn credential(setting: &str, detail: &str) -> Self {
        let fault = Self::refused(format!(
            "la credencial no es válida, ha caducado o no tiene permiso ({}). Renueva «{setting}» de este canal y compruébalo con «publicar canales»",
            Self::excerpt(detail)
        ));
        Self { is_credential: true, ..fault }
    }

    /// What HTTP itself says of a reply that is not a success. `detail` is the platform's own
    /// explanation, and `setting` the credential to renew after a 401 or 403.
    pub fn from_status(reply: &Reply, setting: &str, detail: &str) -> Self {
        let said = match Self::excerpt(detail).as_str() {
            "" => format!("HTTP {}", reply.status),
            detail => format!("HTTP {}: {detail}", reply.status),
        };
        let retry = Verdict::Retry(reply.retry_after());
        match reply.status {
            401 | 403 => Self::credential(setting, &said),
            429 => Self::new(retry, format!("el servidor pide esperar ({said})")),
            301 | 307 | 308 => {
                Self::refused(format!("el servidor redirige a otra dirección ({said}). Corrige «url» en el canal"))
            }
            // 408 and 409 can come from a proxy or a twin request while the work goes on.
            400..=407 | 410..=498 => Self::refused(format!("el servidor lo rechazó ({said})")),
            _ => Self::unknown(format!("el servidor respondió con un error ({said})")),
        }
    }

    /// The start of a server's text. It is scrubbed first, so that no cut leaves half a secret.
    pub fn excerpt(detail: &str) -> String {
        scrub(detail.trim()).chars().take(LONGEST_DETAIL).collect()
    }

    /// For a request that publishes nothing, such as a log-in before the post: what is unknown
    /// about it is no doubt about the post.
    pub fn harmless(mut self) -> Self {
        if self.verdict == Verdict::Unknown {
            self.verdict = Verdict::Retry(None);
        }
        self
    }

    /// For a refusal that can hide a live post, when the read that would tell failed with `check`.
    /// It stands only if it asked for a wait, or is of a credential that cannot read either.
    pub fn unconfirmed(mut self, check: &Self) -> Self {
        let is_locked_out = self.is_credential && check.verdict == Verdict::Refused;
        if !is_locked_out && !matches!(self.verdict, Verdict::Retry(_)) {
            self.verdict = Verdict::Unknown;
        }
        self
    }
}

impl From<NetError> for Fault {
    fn from(error: NetError) -> Self {
        let verdict = match error {
            NetError::Unsendable(_) => Verdict::Refused,
            NetError::NotSent(_) => Verdict::Retry(None),
            NetError::Lost(_) => Verdict::Unknown,
        };
        Self::new(verdict, error.to_string())
    }
}
