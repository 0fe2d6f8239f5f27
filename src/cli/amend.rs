//! `publicar corregir` and `publicar retirar`.

use std::io::IsTerminal;

use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use super::recall::{Recalled, recall};
use super::workspace::{App, Workspace, actor, hold, stop_on_signal};
use super::{Failure, Outcome};
use crate::history::{Filter, History};
use crate::plan::Review;
use crate::problem::{Findings, Problem};
use crate::report::amendments::{self, Verb};
use crate::report::{Exit, Progress};
use crate::send::{Amendment, Change, Fate, Run};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PIEZA", help = "La pieza")]
    piece: String,

    #[arg(long = "canal", value_name = "CANAL", help = "Solo en este canal; se puede repetir")]
    channels: Vec<String>,

    #[arg(long = "previa", help = "Muestra lo que haría, sin hacerlo")]
    preview: bool,
}

#[derive(clap::Args)]
pub struct WithdrawArgs {
    #[command(flatten)]
    pub target: Args,

    #[arg(long = "si", alias = "sí", help = "No pide confirmación")]
    pub confirmed: bool,
}

struct Job<'a> {
    workspace: &'a Workspace,
    history: &'a History,
    verb: Verb,
    /// The piece as the user names it, and as the history does.
    label: &'a str,
    piece: &'a str,
    review: Option<&'a Review>,
    channels: Vec<String>,
}

pub async fn run(app: &App, verb: Verb, args: Args, confirmed: bool) -> Outcome {
    let workspace = app.workspace()?;
    let history = workspace.history().await?;
    let Recalled { label, review, past } = recall(&workspace, &history, &args.piece, args.preview).await?;
    let review = if verb == Verb::Correct || past.deliveries.is_empty() { Some(review?) } else { review.ok() };
    let channels: Vec<_> = args.channels.iter().map(|name| workspace.past_channel(name)).collect();
    if let Some(unsent) =
        channels.iter().find(|it| past.on(it).is_none()).or(past.deliveries.is_empty().then_some(&label))
    {
        workspace.channels(&args.channels)?;
        let problem = Problem::new(
            format!("no consta ningún envío de «{unsent}»"),
            "Mira lo que salió con «publicar historial».",
        );
        return Err(Failure::refused(vec![problem]));
    }
    // A correction goes out to the public, so it passes the same checks as a first send.
    let mut found = Findings::default();
    if let Some(review) = review.as_ref().filter(|_| verb == Verb::Correct) {
        let unapproved = review.unapproved(workspace.brand.config.requires_seal);
        found.problems.extend(review.findings.problems.iter().cloned().chain(unapproved));
        if review.plan().is_none() || !found.problems.is_empty() && !args.preview {
            return Err(Failure::refused(found.problems));
        }
    }

    let job = Job {
        workspace: &workspace,
        history: &history,
        verb,
        label: &label,
        piece: &past.piece,
        review: review.as_ref(),
        channels,
    };
    if !args.preview {
        if !confirmed {
            confirm(app, &amendments::text(verb, &label, &job.apply(true, &mut found).await?))?;
        }
        hold(&history, &past.piece).await?;
    }
    let amendments = job.apply(args.preview, &mut found).await?;
    history.close().await;
    let exit = |fate: &Fate| match fate {
        Fate::Unknown(_) => Exit::Doubtful,
        Fate::Failed(_) => Exit::Failed,
        Fate::Planned | Fate::Changed | Fate::Impossible(_) => Exit::Done,
    };
    let exit = match (found.problems.is_empty(), args.preview) {
        (true, true) => Exit::Done,
        (true, false) => {
            amendments.iter().flat_map(|it| &it.items).map(|it| exit(&it.fate)).max().unwrap_or(Exit::Done)
        }
        (false, true) => Exit::Refused,
        (false, false) => Exit::Doubtful,
    };
    Ok(amendments::show(&app.ui, verb, &label, &amendments, &found, exit))
}

impl Job<'_> {
    /// Every repeat is amended: they are all in sight. A history lost on the way goes in `found`.
    async fn apply(&self, preview: bool, found: &mut Findings) -> Result<Vec<Amendment>, Failure> {
        let brand = &self.workspace.brand;
        let mut rows = self.history.deliveries(&Filter { piece: Some(self.piece.into()), ..Filter::default() }).await?;
        rows.retain(|row| self.channels.is_empty() || self.channels.contains(&row.id.channel));
        rows.sort_by(|one, other| (&one.id.channel, one.id.repeat).cmp(&(&other.id.channel, other.id.repeat)));
        let (progress, actor) = (Progress::default(), actor());
        let stop = if preview { CancellationToken::new() } else { stop_on_signal(&progress) };
        let run = Run::new(brand, self.history, &progress, &actor, stop);
        let jobs = rows.into_iter().filter_map(|row| {
            let change = match self.verb {
                Verb::Correct => {
                    Change::Correct(self.review?.deliveries.iter().find(|it| it.channel.name == row.id.channel)?)
                }
                Verb::Withdraw => Change::Withdraw,
            };
            let channel = brand.channel(&row.id.channel);
            Some(run.amend(self.label, row, channel, change, preview))
        });
        let mut amendments = Vec::new();
        for result in join_all(jobs).await {
            result.map(|it| amendments.push(it)).unwrap_or_else(|error| found.problems.push(error.into()));
        }
        run.sessions.close().await;
        progress.clear();
        found.problems.extend(run.lost().map(Problem::from));
        Ok(amendments)
    }
}

fn confirm(app: &App, plan: &str) -> Result<(), Failure> {
    if app.ui.json || !std::io::stdin().is_terminal() {
        let fix = "Añade «--si» para confirmarlo, o «--previa» para ver qué se borraría.";
        return Err(Problem::new("retirar borra lo publicado, y aquí no se puede preguntar", fix).into());
    }
    app.ui.say(&format!("{plan}No se puede deshacer. ¿Lo retiras? (sí/no)"));
    let mut answer = String::new();
    let answer = std::io::stdin().read_line(&mut answer).map(|_| crate::text::fold(&answer));
    match answer.as_deref() {
        Ok("si" | "s") => Ok(()),
        _ => Err(Failure::refused(vec![Problem::new("no se retiró nada", "")])),
    }
}
