//! `publicar PIEZA…` and `publicar --pendientes`: read, validate, guard, send, report.

use std::path::PathBuf;

use rayon::prelude::*;

use super::workspace::{App, Workspace, actor, save, stop_on_signal};
use super::{Failure, Outcome, schedule};
use crate::history::History;
use crate::plan::Review;
use crate::problem::{Findings, Problem};
use crate::report::preview::{self, Preview};
use crate::report::{Exit, Progress, html, outcomes};
use crate::send::{Again, Conclusion, Names, Orders, PieceOutcome, Run, Timing, screen};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PIEZA", help = "Las piezas que se envían, por su nombre o su ruta")]
    pieces: Vec<String>,

    #[arg(long = "previa", help = "Muestra lo que saldría, sin enviar nada")]
    preview: bool,

    #[arg(
        long,
        value_name = "ARCHIVO",
        requires = "preview",
        help = "Con --previa, la guarda también como página web"
    )]
    html: Option<PathBuf>,

    #[arg(long = "canal", value_name = "CANAL", help = "Envía solo a este canal; se puede repetir")]
    channels: Vec<String>,

    #[arg(long = "otra-vez", value_name = "N", num_args = 0..=1, require_equals = true, value_parser = repeat_number)]
    #[arg(help = "Repite lo ya enviado. Con un número, ese envío se hace una sola vez")]
    again: Option<Option<u32>>,

    #[arg(long = "ahora", help = "Envía una pieza antes de su hora")]
    now: bool,

    #[arg(long = "pendientes", conflicts_with_all = ["pieces", "again", "now"], help = "Envía lo aprobado a lo que le ha llegado la hora")]
    scheduled: bool,

    #[arg(long = "prueba", value_name = "CORREO", value_parser = address, conflicts_with_all = ["scheduled", "again"])]
    #[arg(help = "Envía los correos de la pieza solo a esta dirección, sin que cuente como enviada")]
    rehearsal: Option<String>,
}

fn repeat_number(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|&number| number >= 2).ok_or("escribe un número desde 2; el envío 1 es el original")
}

fn address(text: &str) -> Result<String, &'static str> {
    crate::mail::parse_address(text).ok_or("no es una dirección de correo")
}

pub async fn run(app: &App, args: Args) -> Outcome {
    if args.pieces.is_empty() && !args.scheduled {
        let fix = "Por ejemplo, «publicar pieza-42». Los demás usos están en «publicar --help».";
        return Err(Problem::new("falta la pieza", fix).into());
    }
    if args.again.is_some() && args.pieces.len() > 1 {
        return Err(Problem::new("«--otra-vez» repite una sola pieza", "Nómbralas de una en una.").into());
    }
    let workspace = app.workspace()?;
    let Workspace { brand, catalog } = &workspace;
    let orders = args.orders(&workspace)?;
    let named = named(&workspace, &args, &orders)?;
    let mut general = Findings::default();
    let empty = || Ok::<_, Failure>((History::in_memory(&brand.config.brand)?, false));
    let opened = if args.rehearsal.is_some() { empty() } else { workspace.history_or_empty().await };
    let (history, is_real) = match opened {
        Ok(opened) => opened,
        // The preview is shown even so.
        Err(failure) if args.preview => {
            general.problems = failure.problems;
            empty()?
        }
        Err(failure) => return Err(failure),
    };
    let exists = |id: &str| catalog.contains(id);
    let names = Names::load(&history, &exists).await?;
    let reviews = if args.scheduled { schedule::due(&workspace, &history, &names, &mut general).await? } else { named };
    let mut judged = screen(brand, &history, &names, reviews, &orders, args.preview).await?;

    let zone = brand.config.zone.as_ref();
    if args.preview {
        history.close().await;
        for ready in judged.iter_mut().filter(|it| it.ruling.acts() && !general.problems.is_empty()) {
            ready.ruling.withhold();
            ready.outcome.conclusion = Conclusion::Refused;
        }
        let previews: Vec<_> = judged.iter().map(|it| Preview::new(&it.review, &it.ruling, &it.outcome)).collect();
        let exit =
            if general.problems.is_empty() { exit(judged.iter().map(|it| &it.outcome), &args) } else { Exit::Usage };
        if let Some(path) = &args.html {
            save(app, path, &html::preview(brand, &previews)?)?;
        }
        return Ok(preview::show(&app.ui, exit, &previews, &general, zone));
    }
    let mut history = history;
    if !is_real && args.rehearsal.is_none() && judged.iter().any(|it| it.ruling.acts()) {
        history = History::establish(&workspace.location()?, &brand.config.brand).await?;
        history.enrol().await?;
    }
    let lost = {
        let (progress, actor) = (Progress::default(), actor());
        let run = Run::new(brand, &history, &progress, &actor, stop_on_signal(&progress));
        run.send(&mut judged, &orders).await;
        progress.clear();
        run.lost()
    };
    history.close().await;

    let mut outcomes: Vec<_> = judged.into_iter().map(|it| it.outcome).collect();
    outcomes.retain(|it| {
        !args.scheduled || !matches!(it.conclusion, Conclusion::AlreadySent | Conclusion::Busy | Conclusion::Ready)
    });
    let mut exit = exit(&outcomes, &args);
    if let Some(error) = lost {
        if !outcomes.iter().flat_map(|it| &it.channels).any(|it| it.acted) {
            return Err(error.into());
        }
        let fix = "Guarda este informe: puede que el historial no tenga todo lo que salió, y que otra ejecución haya enviado el resto. Cuando el historial funcione, repite el comando.";
        general.problems.push(Problem::new(format!("el envío se detuvo a medias: {error}"), fix));
        exit = Exit::Doubtful;
    }
    if let Some(address) = args.rehearsal.filter(|_| exit == Exit::Done) {
        general
            .notices
            .push(Problem::new(format!("es una prueba: solo la recibe {address}, y no cuenta como enviada"), ""));
    }
    Ok(outcomes::show(&app.ui, exit, &outcomes, &general, zone))
}

impl Args {
    fn orders(&self, workspace: &Workspace) -> Result<Orders, Problem> {
        let timing = match self {
            Self { rehearsal: Some(_), .. } => Timing::Rehearsal,
            Self { scheduled: true, .. } => Timing::Scheduled,
            Self { now: true, .. } => Timing::Now,
            _ => Timing::Named,
        };
        let again = self.again.map_or(Again::No, |number| number.map_or(Again::Next, Again::Numbered));
        Ok(Orders { channels: workspace.channels(&self.channels)?, again, timing })
    }
}

/// The pieces on the command line, each of which must have something for the orders.
fn named(workspace: &Workspace, args: &Args, orders: &Orders) -> Result<Vec<Review>, Failure> {
    let read = |entry| Review::read(entry, &workspace.brand);
    let entries = workspace.find(&args.pieces)?;
    // One piece is not worth starting threads for.
    let mut reviews: Vec<_> =
        if entries.len() > 1 { entries.par_iter().map(read).collect() } else { entries.iter().map(read).collect() };
    if let Some(address) = &args.rehearsal {
        reviews.iter_mut().filter(|it| it.plan().is_some()).for_each(|review| review.rehearse(address));
    }
    if reviews.iter().any(|it| it.plan().is_none()) {
        return Ok(reviews);
    }
    let has = |review: &Review, channel: &String| review.deliveries.iter().any(|it| it.channel.name == *channel);
    let what = if args.rehearsal.is_some() { "variante de correo" } else { "variante" };
    let fix = "Revisa las «variantes» de la pieza, o lo que pides en el comando.";
    if let Some(channel) = orders.channels.iter().find(|&channel| !reviews.iter().any(|review| has(review, channel))) {
        return Err(Problem::new(format!("no hay {what} para «{channel}»"), fix).into());
    }
    let is_idle = |it: &&Review| {
        it.deliveries.is_empty()
            || !orders.channels.is_empty() && !orders.channels.iter().any(|channel| has(it, channel))
    };
    match reviews.iter().find(is_idle) {
        Some(idle) => Err(Problem::new(format!("«{}» no tiene ninguna {what} que enviar", idle.id), fix).into()),
        None => Ok(reviews),
    }
}

fn exit<'a>(outcomes: impl IntoIterator<Item = &'a PieceOutcome>, args: &Args) -> Exit {
    let exit = outcomes.into_iter().map(|it| Exit::from(it.conclusion)).max().unwrap_or(Exit::Done);
    if args.scheduled { exit.max(Exit::Done) } else { exit }
}
