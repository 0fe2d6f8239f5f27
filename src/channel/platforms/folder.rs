//! `carpeta`: files that a person opens and posts by hand. A post is one folder, which appears
//! whole by a rename and holds its key, so that it can be found again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use crate::channel::{
    Account, Call, Card, Context, Fault, LinkStyle, Live, Mixing, PLATFORMS, Platform, Post, Probe, Profile, Receipt,
    Recovery, Rules, Session, Setting, Settings, Shape, Sighting, Step, platform,
};
use crate::mail::Personal;
use crate::media::{Data, ImageLimits, Limits, Media, VideoLimits};
use crate::piece::Field;
use crate::problem::{Findings, suggest};

const KEY_FILE: &str = ".clave";
const SCRATCH: &str = ".publicar-";
/// Later, someone may have posted the folder and cleared it away.
const REPLAY: Duration = Duration::from_secs(60 * 60);

static PROFILE: Profile = Profile {
    name: "carpeta",
    title: "Carpeta",
    guide: guide!("carpeta"),
    settings: &[
        Setting::text("ruta", "Carpeta donde se deja cada pieza, desde publicar.yaml.", "salida"),
        Setting::text("reglas", "Otro tipo de canal, cuyos límites y preparación de imágenes se aplican.", "")
            .optional(),
    ],
    local: true,
    margin: Duration::ZERO,
    can_edit: true,
    edits_only_text: false,
    can_delete: true,
    doubt: "the folder holds its key",
    real_server: Some("the file system"),
};

pub struct Folder;

fn model(settings: &Settings) -> Option<&'static dyn Platform> {
    platform(settings.get("reglas")?).filter(|it| !it.profile().local)
}

impl Platform for Folder {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn portrays(&self, settings: &Settings) -> &'static Profile {
        model(settings).map_or(&PROFILE, Platform::profile)
    }

    fn check_settings(&self, settings: &Settings, found: &mut Findings) {
        if let Some(name) = settings.get("reglas").filter(|_| model(settings).is_none()) {
            let others = PLATFORMS.iter().map(|it| it.profile()).filter(|it| !it.local).map(|it| it.name);
            found.problem(
                settings.place("reglas"),
                format!("«{name}» no es un tipo de canal con reglas"),
                suggest(name, others),
            );
        }
    }

    fn rules(&self, settings: &Settings, shape: Shape) -> Rules {
        let image = Some(ImageLimits::ANY);
        let free = Rules {
            fields: Field::OF_POSTS,
            link: LinkStyle::LastLine,
            cards: (0, 100),
            mixing: Mixing::Free,
            media: Limits { image, video: Some(VideoLimits::ANY), document: Some(u64::MAX) },
            cover: Limits { image, ..Limits::default() },
            image_alt: Some(usize::MAX),
            video_alt: Some(usize::MAX),
            ..Rules::TEXT
        };
        model(settings).map_or(free, |model| model.rules(settings, shape))
    }

    fn check(&self, settings: &Settings, post: &Post, found: &mut Findings) {
        // A mail's own checks are about the account that sends it, and here there is none.
        if let Some(model) = model(settings).filter(|_| post.mailing.is_none()) {
            model.check(settings, post, found);
        }
    }

    fn steps(&self, _: &Settings, _: &Post) -> Vec<Step> {
        Step::whole(Recovery { replay: Some(REPLAY), look_up: true })
    }

    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault> {
        Ok(Box::new(Outbox { path: context.root.join(settings.text("ruta").replace('\\', "/")), turn: Arc::default() }))
    }
}

#[derive(Clone)]
struct Outbox {
    path: PathBuf,
    /// A write goes on after its time-out, and whatever comes next must see its result.
    turn: Arc<tokio::sync::Mutex<()>>,
}

enum Contents {
    Text(String),
    Media(Arc<Media>),
}

impl Contents {
    fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Text(text) => out.write_all(text.as_bytes()),
            Self::Media(media) => match &media.data {
                Data::Memory(bytes) => out.write_all(bytes),
                Data::File(path) => io::copy(&mut File::open(path)?, out).map(drop),
            },
        }
    }
}

#[async_trait]
impl Session for Outbox {
    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        let (files, key, repeated) = (files(call.post), call.key.to_owned(), call.repeated);
        let name = call.post.piece.replace([':', '\\', '*', '?', '"', '<', '>', '|'], "-");
        self.on_disk("escribir en", move |outbox| match if repeated { outbox.find(&key)? } else { None } {
            Some(folder) => Ok(receipt(&folder)),
            None => outbox.place(&name, &key, &files).map(|folder| receipt(&folder)),
        })
        .await
    }

    async fn look_up(&self, probe: &Probe) -> Result<Sighting, Fault> {
        let key = probe.key.clone();
        let found = self.on_disk("leer", move |outbox| outbox.find(&key)).await?;
        Ok(found.map_or(Sighting::NOTHING, |folder| Sighting::Ours(receipt(&folder))))
    }

    async fn edit(&self, call: &Call<'_>, live: &Live<'_>) -> Result<(), Fault> {
        let (files, key, receipt) = (files(call.post), live.key.to_owned(), live.receipt.clone());
        let is_mail = call.post.mailing.is_some();
        self.on_disk("corregir en", move |outbox| {
            let folder = outbox.locate(&key, &receipt)?.ok_or(io::ErrorKind::NotFound)?;
            // A mail's page names its cards, so they change with it.
            let changes = |name: &str| match name.contains("card-") || name.ends_with(".alt.txt") {
                true => is_mail,
                false => name.ends_with(".txt") || name.ends_with(".html"),
            };
            for name in names_in(&folder)? {
                if is_ours(&name) && changes(&name) && !files.iter().any(|(kept, _)| *kept == name) {
                    fs::remove_file(folder.join(name))?;
                }
            }
            files.iter().filter(|(name, _)| changes(name)).try_for_each(|(name, contents)| {
                let mut bytes = Vec::new();
                contents.write_to(&mut bytes)?;
                crate::files::write(&folder.join(name), &bytes)
            })
        })
        .await
    }

    async fn delete(&self, live: &Live<'_>) -> Result<(), Fault> {
        let (key, receipt) = (live.key.to_owned(), live.receipt.clone());
        let strangers = self.on_disk("borrar en", move |outbox| {
            let Some(folder) = outbox.locate(&key, &receipt)? else { return Ok(Vec::new()) };
            let strangers: Vec<_> = names_in(&folder)?.into_iter().filter(|name| !is_ours(name)).collect();
            if strangers.is_empty() {
                // It leaves as it came, whole.
                let bin =
                    tempfile::Builder::new().prefix(SCRATCH).tempdir_in(folder.parent().unwrap_or(&outbox.path))?;
                fs::rename(folder, bin.path().join("retirada"))?;
            }
            Ok(strangers)
        });
        match strangers.await?.as_slice() {
            [] => Ok(()),
            names => Err(Fault::refused(format!(
                "la carpeta tiene archivos tuyos ({}). Sácalos y repite el comando",
                names.join(", ")
            ))),
        }
    }

    async fn account(&self) -> Result<Account, Fault> {
        let existing = |outbox: &Outbox| outbox.path.ancestors().find(|it| it.exists()).map(Path::to_owned);
        self.on_disk("escribir en", move |outbox| tempfile::tempfile_in(existing(outbox).unwrap_or_default())).await?;
        Ok(Account::named(crate::source::shown(&self.path)))
    }
}

impl Outbox {
    async fn on_disk<T: Send + 'static>(
        &self,
        verb: &str,
        work: impl FnOnce(&Self) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Fault> {
        let (outbox, turn) = (self.clone(), self.turn.clone().lock_owned().await);
        let work = move || {
            let _turn = turn;
            work(&outbox)
        };
        let result = tokio::task::spawn_blocking(work).await.map_err(|error| Fault::unknown(error.to_string()))?;
        result.map_err(|error| Fault::disk(verb, &self.path, &error))
    }

    /// A live post, also where it was written if `ruta` has changed since. It only counts as gone
    /// if the folder that held it can be seen.
    fn locate(&self, key: &str, receipt: &Receipt) -> io::Result<Option<PathBuf>> {
        // A person's copy of the folder has its key too.
        let named = receipt.id.as_ref().map(|name| self.path.join(name));
        if let Some(folder) = named.filter(|it| it.parent() == Some(&self.path) && holds(it, key)) {
            return Ok(Some(folder));
        }
        let written = receipt.url.as_deref().and_then(|it| url::Url::parse(it).ok()?.to_file_path().ok());
        match (self.find(key)?, written) {
            (None, Some(folder)) if holds(&folder, key) => Ok(Some(folder)),
            (None, Some(folder)) => folder.parent().unwrap_or(&self.path).metadata().map(|_| None),
            (found, _) => Ok(found),
        }
    }

    /// Under the piece's name or, if that is taken, `<name>-r2`, `<name>-r3`… Nothing is overwritten.
    fn place(&self, name: &str, key: &str, files: &[(String, Contents)]) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.path)?;
        let scratch = tempfile::Builder::new().prefix(SCRATCH).tempdir_in(&self.path)?;
        let draft = scratch.path().join("pieza");
        fs::create_dir(&draft)?;
        for (name, contents) in files.iter().chain([&(KEY_FILE.to_owned(), Contents::Text(key.to_owned()))]) {
            let mut file = File::create(draft.join(name))?;
            contents.write_to(&mut file)?;
            file.sync_all()?;
        }
        for number in 1.. {
            let folder = self.path.join(if number == 1 { name.to_owned() } else { format!("{name}-r{number}") });
            match (!folder.exists()).then(|| fs::rename(&draft, &folder)) {
                Some(Ok(())) => return Ok(folder),
                Some(Err(error)) if !folder.exists() => return Err(error),
                _ => {}
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }

    fn find(&self, key: &str) -> io::Result<Option<PathBuf>> {
        if !self.path.try_exists()? {
            return Ok(None);
        }
        let folders = fs::read_dir(&self.path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        Ok(folders.into_iter().find(|folder| holds(folder, key)))
    }
}

fn holds(folder: &Path, key: &str) -> bool {
    fs::read(folder.join(KEY_FILE)).is_ok_and(|it| it == key.as_bytes())
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

/// Whether we write a file of this name, or a file manager does by itself.
fn is_ours(name: &str) -> bool {
    const NAMES: &str = r"^((hilo-[0-9]+-)?card-[0-9]+|portada|tarjeta)\.(alt\.txt|jpg|png|webp|gif|mp4|mov|pdf)$|^(texto|hilo-[0-9]+|comentario|datos|para)\.txt$";
    [KEY_FILE, "correo.html", ".DS_Store", "Thumbs.db", "desktop.ini"].contains(&name)
        || regex::Regex::new(NAMES).is_ok_and(|it| it.is_match(name))
}

fn receipt(folder: &Path) -> Receipt {
    Receipt::new(folder.file_name().unwrap_or_default().to_string_lossy()).url(url::Url::from_file_path(folder).ok())
}

fn files(post: &Post) -> Vec<(String, Contents)> {
    let mut texts = Vec::new();
    let mut cards: Vec<(String, &Card)> = Vec::new();
    for (index, part) in post.parts.iter().enumerate() {
        let prefix = if index == 0 { String::new() } else { format!("hilo-{}-", index + 1) };
        texts
            .push((if index == 0 { "texto.txt".into() } else { format!("hilo-{}.txt", index + 1) }, part.text.clone()));
        cards.extend((1..).zip(&part.cards).map(|(number, card)| (format!("{prefix}card-{number}"), card)));
    }
    let link = post.link.as_ref();
    cards.extend(post.cover.iter().map(|card| ("portada".into(), card)));
    cards.extend(link.iter().flat_map(|it| &it.image).map(|card| ("tarjeta".into(), card)));
    let file_name = |stem: &str, card: &Card| format!("{stem}.{}", card.media.kind.extension());

    texts.extend(post.comment.clone().map(|text| ("comentario.txt".into(), text)));
    texts.extend(cards.iter().filter_map(|(stem, card)| Some((format!("{stem}.alt.txt"), card.alt.clone()?))));
    if let Some(mailing) = &post.mailing {
        let images: Vec<_> = cards.iter().map(|(stem, card)| file_name(stem, card)).collect();
        texts.push((
            "correo.html".into(),
            mailing.letter.render(&Personal { recipient: None, images: &images, unsubscribe: None }).html,
        ));
        let addresses = mailing
            .recipients
            .iter()
            .map(|list| list.people.iter().map(|it| &*it.address).collect::<Vec<_>>().join("\n"));
        texts.extend(addresses.map(|list| ("para.txt".into(), list)));
    }
    let letter = post.mailing.as_ref().map(|it| &it.letter);
    let joined = |names: &[String]| Some(names.join(", ")).filter(|it| !it.is_empty());
    let facts = [
        ("asunto", letter.map(|it| it.subject.clone())),
        ("preencabezado", letter.and_then(|it| it.preheader.clone())),
        ("título", post.title.clone()),
        ("extracto", post.excerpt.clone()),
        ("formato", post.format.map(|it| it.name().to_owned())),
        ("enlace", link.map(|it| it.url.clone())),
        ("título de la tarjeta", link.and_then(|it| it.title.clone())),
        ("descripción de la tarjeta", link.and_then(|it| it.description.clone())),
        ("idioma", post.language.clone()),
        ("categorías", joined(&post.categories)),
        ("etiquetas", joined(&post.tags)),
    ];
    let facts: Vec<_> = facts.into_iter().filter_map(|(label, value)| Some(format!("{label}: {}", value?))).collect();
    texts.extend((!facts.is_empty()).then(|| ("datos.txt".into(), facts.join("\n"))));

    let texts = texts.into_iter().map(|(name, text)| (name, Contents::Text(text + "\n")));
    texts.chain(cards.iter().map(|(stem, card)| (file_name(stem, card), Contents::Media(card.media.clone())))).collect()
}
