//! `publicar resolver`.

use serde_json::json;
use url::Url;

use super::Outcome;
use super::recall::{Recalled, recall};
use super::workspace::{App, actor, hold};
use crate::history::State;
use crate::report::outcomes::{ChannelJson, channel_text};
use crate::report::{Exit, printable};
use crate::send::{Decision, Past, Resolution};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("decision").required(true))]
pub struct Args {
    #[arg(value_name = "PIEZA", help = "La pieza")]
    piece: String,

    #[arg(value_name = "CANAL", help = "El canal")]
    channel: String,

    #[arg(long = "salio", alias = "salió", group = "decision", help = "Está publicado, por publicar o a mano")]
    went: bool,

    #[arg(
        long = "no-salio",
        alias = "no-salió",
        group = "decision",
        help = "No está publicado, y se puede volver a enviar"
    )]
    did_not_go: bool,

    #[arg(long = "omitir", group = "decision", help = "Renuncia a lo que falta: no se enviará")]
    omit: bool,

    #[arg(long, value_name = "ENLACE", value_parser = link, conflicts_with_all = ["did_not_go", "omit"])]
    #[arg(help = "El enlace de lo publicado; hace falta para seguir un hilo o comentar")]
    url: Option<Url>,

    #[arg(
        long = "paso",
        value_name = "PASO",
        conflicts_with = "omit",
        help = "El paso o la dirección, si hay varios en duda"
    )]
    step: Option<String>,
}

fn link(text: &str) -> Result<Url, &'static str> {
    Url::parse(text).ok().filter(|url| url.scheme().starts_with("http")).ok_or("escribe el enlace entero, con https://")
}

pub async fn run(app: &App, args: Args) -> Outcome {
    let workspace = app.workspace()?;
    let history = workspace.history().await?;
    let Recalled { label, review, past: found } = recall(&workspace, &history, &args.piece, false).await?;
    let review = if found.deliveries.is_empty() { Some(review?) } else { review.ok() };
    let channel = workspace.past_channel(&args.channel);
    if found.on(&channel).is_none() {
        workspace.channels(&[args.channel])?;
    }
    hold(&history, &found.piece).await?;

    let decision = match (args.went, args.did_not_go, args.omit) {
        (true, ..) => Decision::Went(args.url),
        (_, true, _) => Decision::DidNotGo,
        _ => Decision::Omit,
    };
    let resolution = Resolution {
        history: &history,
        actor: &actor(),
        label: &label,
        review: review.as_ref(),
        channel: &channel,
        configured: workspace.brand.channel(&channel),
        step: args.step.as_deref(),
        decision,
    };
    let outcome = resolution.apply(&Past::load(&history, &found.piece).await?).await?;
    history.close().await;

    let text = || {
        let next = match outcome.record.state {
            State::Failed | State::Partial | State::Pending if !outcome.record.closed => {
                format!("Envía lo que falta con «publicar {}».\n", printable(&label))
            }
            _ => String::new(),
        };
        format!("{}: anotado\n{}{next}", printable(&label), channel_text(&outcome, 0, None))
    };
    Ok(app.ui.result(
        Exit::Done,
        || json!({"piezas": [{"pieza": label, "canales": [ChannelJson::new(&outcome)]}]}),
        text,
    ))
}
