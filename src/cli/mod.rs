//! The command line. Each command has a file, which only wires the other modules together.

mod accounts;
mod amend;
mod approve;
mod args;
mod calendar;
mod guide;
mod help;
mod history;
mod import;
mod init;
mod migrate;
mod new;
mod publish;
mod recall;
mod resolve;
mod schedule;
mod schema;
mod shell;
mod validate;
mod workspace;

use std::process::ExitCode;

use args::{Cli, Command};
use workspace::App;

use crate::problem::Problem;
use crate::report::amendments::Verb;
use crate::report::{Exit, Ui};

/// Why a command could not do its work.
pub struct Failure {
    exit: Exit,
    problems: Vec<Problem>,
}

impl Failure {
    fn refused(problems: Vec<Problem>) -> Self {
        Self { exit: Exit::Refused, problems }
    }
}

impl From<Vec<Problem>> for Failure {
    fn from(problems: Vec<Problem>) -> Self {
        Self { exit: Exit::Usage, problems }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        vec![problem].into()
    }
}

impl From<crate::history::Error> for Failure {
    fn from(error: crate::history::Error) -> Self {
        Problem::from(error).into()
    }
}

type Outcome = Result<Exit, Failure>;

pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let exit = match help::parse(&arguments) {
        Ok(cli) => {
            let app = App { ui: Ui::new(cli.json), config: cli.config.clone() };
            let exit = start(&app, cli).unwrap_or_else(|failure| app.ui.fail(failure.exit, failure.problems));
            app.ui.close(exit)
        }
        Err(error) => help::explain(&Ui::new(arguments.iter().any(|it| it == "--json")), &error),
    };
    exit.code().into()
}

fn start(app: &App, cli: Cli) -> Outcome {
    // One thread is enough to wait on the network, and starts sooner; disk and images have their own.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime =
        runtime.map_err(|error| Problem::new(format!("no se pudo arrancar: {}", crate::files::explain(&error)), ""))?;
    let outcome = runtime.block_on(dispatch(app, cli));
    // A name look-up that never ends must not hold the exit.
    runtime.shutdown_background();
    outcome
}

async fn dispatch(app: &App, cli: Cli) -> Outcome {
    match cli.command {
        None => publish::run(app, cli.publish).await,
        Some(Command::Validate(args)) => validate::run(app, args),
        Some(Command::Init(args)) => init::run(app, args).await,
        Some(Command::New(args)) => new::run(app, args),
        Some(Command::Import(args)) => import::run(app, args),
        Some(Command::Schema(args)) => schema::run(app, args),
        Some(Command::Approve(args)) => approve::run(app, args),
        Some(Command::Calendar(args)) => calendar::run(app, args).await,
        Some(Command::History(args)) => history::run(app, args).await,
        Some(Command::Resolve(args)) => resolve::run(app, args).await,
        Some(Command::Correct(args)) => amend::run(app, Verb::Correct, args, true).await,
        Some(Command::Withdraw(args)) => amend::run(app, Verb::Withdraw, args.target, args.confirmed).await,
        Some(Command::Accounts(args)) => accounts::run(app, args).await,
        Some(Command::Migrate(args)) => migrate::run(app, args).await,
        Some(Command::Complete(args)) => shell::complete(app, args),
        Some(Command::Guide(args)) => guide::run(app, args),
        Some(Command::Manual) => shell::manual(app),
    }
}
