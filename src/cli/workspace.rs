//! What commands share: finding the brand, its pieces and its history, and hearing Ctrl-C.

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use tokio_util::sync::CancellationToken;

use super::{Failure, help};
use crate::config;
use crate::history::{Error, History, Location};
use crate::piece::{Catalog, Entry};
use crate::plan::Brand;
use crate::problem::{Problem, nearest, suggest};
use crate::report::{Exit, Progress, Ui};

pub struct App {
    pub ui: Ui,
    /// `--config`.
    pub config: Option<PathBuf>,
}

impl App {
    pub fn config_path(&self) -> Option<PathBuf> {
        self.config.clone().or_else(|| config::locate(&std::env::current_dir().ok()?))
    }

    pub fn brand(&self) -> Result<Brand, Failure> {
        let path = self.config_path().ok_or_else(|| {
            let fix = "Entra en la carpeta de la marca, indícalo con «--config» o crea uno con «publicar iniciar».";
            Problem::new("no hay un publicar.yaml en esta carpeta ni en las superiores", fix)
        })?;
        Ok(Brand::new(config::load(&path)?)?)
    }

    pub fn workspace(&self) -> Result<Workspace, Failure> {
        let brand = self.brand()?;
        Ok(Workspace { catalog: Catalog::scan(&brand.config)?, brand })
    }
}

pub struct Workspace {
    pub brand: Brand,
    pub catalog: Catalog,
}

impl Workspace {
    /// The pieces that the user named, each once.
    pub fn find(&self, names: &[String]) -> Result<Vec<Entry>, Failure> {
        let (mut entries, mut problems) = (Vec::<Entry>::new(), Vec::new());
        for name in names {
            match self.catalog.find(name) {
                Ok(entry) if entries.iter().any(|it| it.id == entry.id) => {}
                Ok(entry) => entries.push(entry),
                Err(mut problem) => {
                    let command = help::command();
                    if let Some(near) = nearest(name, command.get_subcommands().map(clap::Command::get_name)) {
                        problem.fix = format!("¿Querías decir «publicar {near}»?");
                    }
                    problems.push(problem);
                }
            }
        }
        if problems.is_empty() { Ok(entries) } else { Err(problems.into()) }
    }

    /// A piece that may have no file any more: its id, and its entry or the reason for none.
    pub fn identify(&self, name: &str) -> (String, Result<Entry, Problem>) {
        let entry = self.catalog.find(name);
        (entry.as_ref().map_or_else(|_| crate::source::name(name), |it| it.id.clone()), entry)
    }

    /// The channels that the user named, as the config spells them.
    pub fn channels(&self, names: &[String]) -> Result<Vec<String>, Problem> {
        let known = || self.brand.channels.iter().map(|it| it.name.as_str());
        let find = |name: &String| {
            let found = known().find(|it| crate::text::fold(it) == crate::text::fold(name));
            found
                .map(str::to_owned)
                .ok_or_else(|| Problem::new(format!("no existe el canal «{name}»"), suggest(name, known())))
        };
        names.iter().map(find).collect()
    }

    /// A channel that the history may know though the config no longer does.
    pub fn past_channel(&self, name: &String) -> String {
        self.channels(std::slice::from_ref(name))
            .ok()
            .and_then(|mut it| it.pop())
            .unwrap_or_else(|| crate::source::name(name))
    }

    pub fn location(&self) -> Result<Location, Problem> {
        Location::of(&self.brand.config)
    }

    pub async fn history(&self) -> Result<History, Failure> {
        Ok(History::open(&self.location()?, &self.brand.config.brand).await?)
    }

    /// The history, and whether it is the brand's own. A brand that only writes folders may have
    /// none yet; it gets one when there is something to send.
    pub async fn history_or_empty(&self) -> Result<(History, bool), Failure> {
        let name = &self.brand.config.brand;
        match History::open(&self.location()?, name).await {
            Err(Error::Missing | Error::UnknownBrand(_)) if self.brand.is_local() => {
                Ok((History::in_memory(name)?, false))
            }
            opened => Ok((opened?, true)),
        }
    }

    /// The brand's zone, or else this machine's.
    pub fn zone(&self) -> TimeZone {
        self.brand.config.zone.clone().unwrap_or_else(TimeZone::system)
    }
}

/// Writes a page or a calendar that the user asked for.
pub fn save(app: &App, path: &Path, contents: &str) -> Result<(), Problem> {
    let name = path.display();
    // `--html pieces/oferta.yaml` is what a forgotten file name looks like.
    if path
        .extension()
        .and_then(|it| it.to_str())
        .is_some_and(|it| ["yaml", "yml", "db"].contains(&it.to_lowercase().as_str()))
    {
        return Err(Problem::new(
            format!("no se sobrescribe «{name}» con un informe"),
            "Indica otro nombre, como «previa.html».",
        ));
    }
    crate::files::write(path, contents.as_bytes()).map_err(|error| {
        Problem::new(format!("no se pudo guardar «{name}»: {}", crate::files::explain(&error)), "Indica otra ruta.")
    })?;
    app.ui.say(&format!("Guardado en {name}"));
    Ok(())
}

/// Takes a piece for a command that a person runs, or says that another run has it.
pub async fn hold(history: &History, piece: &str) -> Result<(), Failure> {
    let busy =
        Problem::new(format!("otra ejecución está enviando «{piece}»"), "Espera a que termine y repite el comando.");
    if history.lock(piece).await? { Ok(()) } else { Err(Failure { exit: Exit::AlreadySent, problems: vec![busy] }) }
}

/// Who is running this, for the history and for seals.
pub fn actor() -> String {
    let variable = |name| std::env::var(name).ok().filter(|it| !it.is_empty());
    let in_ci = || ["GITHUB_ACTOR", "GITLAB_USER_LOGIN"].into_iter().find_map(variable).map(|it| format!("{it} (CI)"));
    variable("PUBLICAR_AUTOR")
        .or_else(in_ci)
        .or_else(|| whoami::username().ok())
        .unwrap_or_else(|| "desconocido".into())
}

/// A token that Ctrl-C or SIGTERM cancels. A second one ends the process at once, like a crash.
pub fn stop_on_signal(progress: &Progress) -> CancellationToken {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        signal(SignalKind::interrupt()).and_then(|first| Ok((first, signal(SignalKind::terminate())?)))
    };
    #[cfg(windows)]
    let signals = {
        use tokio::signal::windows::{ctrl_break, ctrl_c};
        ctrl_c().and_then(|first| Ok((first, ctrl_break()?)))
    };
    let stop = CancellationToken::new();
    // Without handlers a signal kills the process, which the history survives.
    if let Ok((mut interrupt, mut terminate)) = signals {
        let (stop, progress) = (stop.clone(), progress.clone());
        tokio::spawn(async move {
            loop {
                tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
                if stop.is_cancelled() {
                    progress.clear();
                    progress
                        .say("Cortado: lo que estaba en marcha queda en duda.\nRepite el comando para comprobarlo.");
                    std::process::exit(Exit::Doubtful.code().into());
                }
                stop.cancel();
                progress.say("Parando: no empieza nada más y se espera a lo que está en marcha.\nPulsa Ctrl-C otra vez para salir ya.");
            }
        });
    }
    stop
}
